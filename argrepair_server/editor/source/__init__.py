"""Showing tools where they are defined in source code. `locate` finds them."""
