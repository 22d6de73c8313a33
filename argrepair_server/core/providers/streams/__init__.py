"""Each streaming API's events: prose goes through at once, and calls wait for the end."""
