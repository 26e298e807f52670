"""The window, its screens, and the commands that draw."""
