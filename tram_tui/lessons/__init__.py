"""Guided lessons: their file format, and playing one without any screen."""
