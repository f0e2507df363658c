"""Finite Markov decision processes: built-in ones, and loaders for users' own."""
