"""What is wrong with a workspace's files and tools, and the fixes. The editor and `argrepair check` show it."""
