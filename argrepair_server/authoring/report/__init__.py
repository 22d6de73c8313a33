"""Counts as a report for a tool's author: outcomes, faults and what to do about each, in a terminal or a page."""
