"""Each API has a folder with its whole reply (`turn`) and, if the gateway serves it, its `stream` and `request`."""
