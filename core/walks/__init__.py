"""Walks on disk: `journal/` records one, `walk_file.py` keeps it, and `opening.py` reads it."""
