"""What each provider asks of a tool, a module for each."""
