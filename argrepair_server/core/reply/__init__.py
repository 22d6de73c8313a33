"""Whole replies: which of their calls are whole, and calls that are written as text."""
