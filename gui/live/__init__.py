"""The Live screen, and the worker thread behind it."""
