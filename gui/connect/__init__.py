"""Choosing instruments, and checking them before a walk."""
