"""Training on and scoring the published campaign's length, then ten times it. Needs 7 GB of disk.

The commands run on one simulated six-link walk. This takes about six minutes.
"""

import contextlib
import io
import tempfile
import time
from pathlib import Path

from sightwalk.core.charts import Table
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.main import main as sightwalk
from tests.benchmarks.long_walks import CAMPAIGN_S, in_fresh_process, long_walk, peak_mb


def measure(*words):
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        assert sightwalk([str(word) for word in words]) == 0
    return f"{time.perf_counter() - started:.0f} s, peak {peak_mb():.0f} MB"


def rows(seconds):
    with tempfile.TemporaryDirectory() as folder:
        walk, model = Path(folder, "long.h5"), Path(folder, "long.model")
        write_walk(walk, long_walk(seconds))
        for words in [
            ["train", walk, "-o", model],
            ["evaluate", walk],
        ]:
            work = f"`{words[0]}`, {100 * seconds:,} packets"
            yield work, in_fresh_process(measure, *words), "bounded, on an 8 GB laptop"


def main():
    print(Table(["Work", "Measured", "Target"], [*rows(CAMPAIGN_S), *rows(10 * CAMPAIGN_S)]))


if __name__ == "__main__":
    main()
