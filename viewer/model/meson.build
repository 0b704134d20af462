# What the viewer knows, without GTK.
model_sources = files(
)
