"""The pure core: schemas, the repair cascade, replies and lints. Nothing here does I/O."""
