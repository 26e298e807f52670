"""The one place for calls that differ between operating systems."""
