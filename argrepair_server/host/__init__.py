"""The machine that the server runs on: the root, the state folder, switches, locks, the log and text files."""
