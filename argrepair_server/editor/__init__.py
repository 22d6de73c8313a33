"""The editor side, and the only layer that imports pygls and lsprotocol."""
