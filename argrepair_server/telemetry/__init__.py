"""What is told and counted of calls: the feed of refusals, the counters and OpenTelemetry. It never keeps a value."""
