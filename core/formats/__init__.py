"""Other programs' files to measurements, and back. `files.py` tells which reader a file needs."""
