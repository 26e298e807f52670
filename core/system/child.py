"""A child process that keeps out of the way."""

import multiprocessing
import os
import signal
import sys
from threading import Thread

import psutil

_NICENESS = 10  # a tenth of a contested core; at 19, any busy program would starve it


def become_background_child() -> None:
    """Take a low priority, leave Ctrl+C to the parent, and end when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    process = psutil.Process()
    if sys.platform == "win32":
        process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        process.nice(max(process.nice(), _NICENESS))
    Thread(target=_end_with_parent, name="parent watch", daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
