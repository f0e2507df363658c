"""Many seeds at once: running them, their statistics, and the named figures."""
