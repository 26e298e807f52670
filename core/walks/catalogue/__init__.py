"""What lies in some folders: each recording once, with its note, and why the rest is left out."""
