"""The warnings and hints that hold for any provider."""
