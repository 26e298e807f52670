"""From the paths that a user gives to walks: one, or the selection of many."""

from sightwalk.core.walks.recordings import open_walk
from sightwalk.core.walks.selection import select as open_walks

__all__ = ["open_walk", "open_walks"]
