"""The repair cascade: one module a step, run from the tuple in `steps`. Pure."""
