"""Icons, themes and the starter model."""
