"""The Path loss screen."""
