"""A virtual X display whose pixels can be watched, and a home folder of its own."""

import mmap
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

WIDTH, HEIGHT = 1366, 768


@contextmanager
def virtual_display():
    """Yield a function that says whether anything is drawn near the top left. It needs Xvfb."""
    before = dict(os.environ)
    with TemporaryDirectory() as folder:
        command = f"Xvfb -displayfd 1 -noreset -nolisten tcp -screen 0 {WIDTH}x{HEIGHT}x24 -fbdir"
        with subprocess.Popen([*command.split(), folder], stdout=subprocess.PIPE, text=True) as x:
            try:
                os.environ.update(DISPLAY=f":{x.stdout.readline().strip()}", HOME=folder)
                os.environ["QT_QPA_PLATFORM"] = "xcb"
                with Path(folder, "Xvfb_screen0").open("rb") as file:
                    pixels = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                row = len(pixels) - 4 * WIDTH * (HEIGHT - 300)
                yield lambda: len(set(pixels[row : row + 4 * 600])) > 3
            finally:
                x.terminate()
                os.environ.clear()
                os.environ.update(before)
