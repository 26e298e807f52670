"""The Interference screen."""
