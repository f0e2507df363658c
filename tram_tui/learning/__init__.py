"""Learners: exploration, the update rules and the one step loop."""
