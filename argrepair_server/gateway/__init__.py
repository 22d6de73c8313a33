"""`argrepair gateway`: an HTTP server that stands in for a model's API. It holds no repair logic."""
