"""A student's own agent, run in a process of its own."""
