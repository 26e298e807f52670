"""Everything that Sightwalk does without a window. Nothing here imports Qt."""

import time

__version__ = "0.1.0"

IMPORTED_NS = time.time_ns()  # a source file that is newer is not the code that runs
