"""A classroom over SSH."""
