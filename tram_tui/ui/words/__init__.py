"""Sentences and numbers, worked out from a run."""
