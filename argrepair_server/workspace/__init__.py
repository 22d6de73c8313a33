"""The state that all the clients of a server share, and the service that repairs their calls."""
