"""Checks on tool definitions. Pure: a finding names a place in the definition, and holds no LSP type."""
