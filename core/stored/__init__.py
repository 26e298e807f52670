"""Slow results, kept on disk under a key of all that they depend on."""
