"""Runs Sightwalk as `python -m sightwalk.gui`, and as the frozen program."""

import sys
from multiprocessing import freeze_support

from sightwalk.gui.main import main

if __name__ == "__main__":
    freeze_support()
    if sys.argv[1:] == ["--read-matlab"]:  # the frozen program has no `python -m` for this child
        from sightwalk.core.formats.arrays.matlab_child import serve

        serve()
    else:
        sys.exit(main())
