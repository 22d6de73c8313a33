"""What one workspace knows: its tools, and how models get them wrong."""
