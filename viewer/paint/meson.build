# What draws the charts, with cairo and without GTK.
paint_sources = files(
)
