"""Timing whole processes at two sizes of input, beside another version of Sightwalk.

SIGHTWALK_BASELINE is the path of that version's Python. Each version imports the same inputs, and
learns its own library. Every timed run starts with no stored results.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sightwalk.core.charts import Table
from sightwalk.core.stored.store import DEFAULT_LIMIT_MB, LIMIT_VARIABLE
from tests.benchmarks.inputs import LOGS, SIMULATED, USUAL_S, make_input
from tests.benchmarks.long_walks import in_fresh_process

BASELINE = os.environ.get("SIGHTWALK_BASELINE")
SIZES_S = USUAL_S, 10 * USUAL_S
# What a version makes for itself, untimed, when some work first names it.
PREPARED = {
    **{f"{n[:-4]}.h5": f"import {n} -o {n[:-4]}.h5" for n in SIMULATED if n.endswith(".npz")},
    "esp32.h5": "import esp32.csv -o esp32.h5",
    "nexmon.h5": "import nexmon.pcap -o nexmon.h5",
    "own.library": "learn camera camera.h5 --library own.library",
    "generic.library": "learn --generic --library generic.library",
}


class Work(NamedTuple):
    """A command, or a line of Python. It writes only into the folder `out`."""

    text: str
    target: str = ""  # against the baseline
    is_new: bool = False  # so the baseline cannot do it
    script: str = ""  # that a line of Python follows


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self):
        return f"{self.wall_s:.1f} s, {self.peak_mb:.0f} MB"


class NoRecordingError(Exception):
    """An input is made from a real recording that is not here."""


class Version:
    def __init__(self, python, folder, inputs, seconds):
        self._python, self._folder, self._inputs, self._seconds = python, folder, inputs, seconds
        folder.mkdir()

    def cost(self, work, *, again=False):
        """With `again`, the results that the last run stored are still there."""
        self._prepare(work.text)
        for name in ("out", "cache/sightwalk")[: 1 if again else 2]:
            shutil.rmtree(self._folder / name, ignore_errors=True)
        (self._folder / "out").mkdir()
        return self._run(work)

    def _prepare(self, text):
        for name in re.findall(r"(?<![\w/])\w+\.\w+", text.partition(" -o ")[0]):
            if (self._folder / name).exists():
                continue
            if name in SIMULATED or name in LOGS:
                self._link(name)
            elif name in PREPARED:
                self._prepare(PREPARED[name].replace(name, ""))
                self._run(Work(PREPARED[name]))

    def _link(self, name):
        path = self._inputs / name
        if not (path.exists() or in_fresh_process(make_input, path, self._seconds)):
            raise NoRecordingError
        for file in self._inputs.glob(f"{path.stem}.*"):  # with its sidecars
            (self._folder / file.name).hardlink_to(file)

    def _run(self, work):
        program = [Path(self._python).with_name("sightwalk"), *shlex.split(work.text)]
        cache, limit_mb = str(self._folder / "cache"), str(DEFAULT_LIMIT_MB)
        began = time.perf_counter()
        with subprocess.Popen(
            [self._python, "-c", work.script + work.text] if work.script else program,
            cwd=self._folder,
            env=os.environ | {"XDG_CACHE_HOME": cache, LIMIT_VARIABLE: limit_mb},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            told = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - began
        assert status == 0, f"{self._python}: {work.text}: {told}"
        return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)

    @property
    def has_stored(self):
        return any(self._folder.glob("cache/sightwalk/results/*"))


def _measured(works, seconds):
    """Give each work its cost, that of a repeat if it stored anything, and the baseline's."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        ours = Version(sys.executable, folder / "ours", folder, seconds)
        baseline = BASELINE and Version(BASELINE, folder / "baseline", folder, seconds)
        for work in works:
            try:
                cold = ours.cost(work)
            except NoRecordingError:
                print(f"Left out, for want of the real recordings: {work.text}")
                continue
            again = ours.cost(work, again=True) if ours.has_stored else None
            yield work, (cold, again, baseline.cost(work) if baseline and not work.is_new else None)


def compare(works):
    """Print a table for each size. Arguments choose works by a part of their text."""
    works = [work for work in works if any(word in work.text for word in sys.argv[1:] or [""])]
    usual = {}
    for seconds in SIZES_S:
        rows = []
        for work, (cold, again, theirs) in _measured(works, seconds):
            growth = cold.wall_s / usual.setdefault(work, cold).wall_s
            row = {"Work": work.text.replace("out/", ""), "From cold": str(cold)}
            row["Again"] = f"{again.wall_s:.1f} s" if again else ""
            if seconds > USUAL_S:
                row["Growth (target 10x)"] = f"{growth:.1f}x"
            if BASELINE:
                row["Baseline"] = str(theirs or "")
                row["Faster by"] = _ratios(cold, theirs) if theirs else ""
                row["Target"] = work.target
            rows.append(row)
        if rows:
            table = Table(list(rows[0]), [list(row.values()) for row in rows])
            print(f"\nInputs of {seconds:,} s\n{table}", flush=True)


def _ratios(ours, theirs):
    return f"{theirs.wall_s / ours.wall_s:.1f}x ({theirs.cpu_s / ours.cpu_s:.1f}x in CPU time)"
