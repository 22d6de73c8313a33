"""Finding, reading and following the settings and the tool files."""
