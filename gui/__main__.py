"""Runs Sightwalk as `python -m sightwalk.gui`, and as the frozen program."""

import sys
from multiprocessing import freeze_support

from sightwalk.gui.main import main

if __name__ == "__main__":
    freeze_support()
    sys.exit(main())
