"""The Map screen, and reading and scaling the floor plans that it shows."""
