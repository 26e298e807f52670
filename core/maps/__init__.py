"""Where things are: maps of a floor, and the place of a source."""
