"""The inside of a walk file, for `walk_file.py`. `schema.py` lists what it holds."""
