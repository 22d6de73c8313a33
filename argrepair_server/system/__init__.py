"""The machine: folders, the log, locks, text files and HTTP."""
