paint_sources = files(
)
