"""A run through time: its learners in step, the changes made to them, and its records."""
