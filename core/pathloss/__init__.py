"""The log-distance fit, and what follows from it."""
