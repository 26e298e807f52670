"""Draws a floor from above, for the screens and for paper alike."""
