"""The one decision on every call, whichever way it came in: repair, observe or stay off, and record."""
