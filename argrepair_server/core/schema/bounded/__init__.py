"""Verdicts that hold up no other thread, and that end.

jsonschema-rs keeps the GIL until it answers, and cannot be interrupted. So it gets only the questions that `cost` shows
to be quick. `stepwise` breaks any other into such questions, for as long as the call's `budget` lasts.
"""
