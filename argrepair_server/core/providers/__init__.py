"""Each API's JSON, to and from the reply machine's events."""
