"""A run as a file: written with nothing lost, and checked before any of it is trusted."""
