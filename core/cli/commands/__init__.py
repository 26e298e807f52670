"""The commands that need no Qt, one module each."""
