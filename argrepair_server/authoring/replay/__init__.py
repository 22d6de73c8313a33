"""Logs and transcripts as people have them: finding the calls in one, and judging each once."""
