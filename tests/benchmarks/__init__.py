"""Timings are of the work itself, unless a benchmark turns stored results on again."""

import os

os.environ.setdefault("SIGHTWALK_STORE_MB", "0")
