"""Provider formats in, one compiled tool out. Pure."""
