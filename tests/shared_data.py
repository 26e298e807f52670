"""Where tests and benchmarks find the recordings that are not part of the project."""

import os
from pathlib import Path

DATA = Path(os.environ.get("SIGHTWALK_DATA") or Path(__file__).parents[2] / "shared" / "data")
