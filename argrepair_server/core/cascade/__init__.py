"""The repair cascade. `order` lists the `steps`, the `engine` runs them, and `core` is what both speak in. Pure."""
