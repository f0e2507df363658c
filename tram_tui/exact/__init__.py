"""What follows from a known model: routes, values and best policies."""
