"""Checking a student's agent against a rule, by its behaviour alone."""
