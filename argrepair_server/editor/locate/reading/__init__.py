"""Source text in, one small tree out, whatever the language."""
