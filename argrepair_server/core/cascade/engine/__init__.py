"""Runs the steps over a call and builds its result. It knows what a rule declares, and no rule by name."""
