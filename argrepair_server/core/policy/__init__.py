"""Postures and per-tool entries, merged into what one call may do. Pure."""
