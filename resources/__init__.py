"""The icon, the style sheets, the starter model and the forwarder script."""

from pathlib import Path


def resource(name: str) -> Path:
    """Find a shipped file. Wheels and the frozen program both keep them beside this module."""
    return Path(__file__).with_name(name)
