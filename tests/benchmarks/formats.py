"""Reading spectrum tables beside numpy, and every export at a usual length and ten times it."""

import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.formats.files import read_file
from sightwalk.core.walks.export import FORMATS, export_walk
from sightwalk.core.walks.handover import hand_over
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.benchmarks.long_walks import in_fresh_process, long_walk, peak_mb
from tests.benchmarks.race import race
from tests.shared_data import DATA

USUAL_S = 100
LONG_SWEEPS = 230_000  # ten times a 4,300 s campaign


def long_cumulative(source, path):
    """Repeat a file's sweeps, with times that run on."""
    lines = source.read_text().splitlines()
    levels = [line.split(",", 4)[4] for line in lines[6:]]
    with path.open("w") as file:
        file.write("\n".join(lines[:6]) + "\n")
        for n in range(LONG_SWEEPS):
            second, ms = divmod(188 * n, 1000)
            time = f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
            file.write(f"{n},2026-03-02,{time},.{ms:03},{levels[n % len(levels)]}\n")
    return path


def reading(path):
    """The rival reads the levels alone, of a file that it is told the layout of."""
    return race(
        lambda: read_file(path),
        lambda: np.loadtxt(path, "f4", delimiter=",", skiprows=6, usecols=range(4, 116)),
    )


def measured(work, *arguments):
    began = perf_counter()
    work(*arguments)
    return f"{perf_counter() - began:.2f} s, {peak_mb():.0f} MB"


def export(source, target):
    export_walk(open_walk(source), target)


def load(source, target):
    write_walk(target, read_file(source))


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = DATA / "office-spectrum" / "walks" / "00.csv"
        long = long_cumulative(source, folder / "long.csv")
        rows = [
            ["Read 850 sweeps of CSV, against np.loadtxt", reading(source), ""],
            [f"Read {LONG_SWEEPS:,} sweeps of CSV, against np.loadtxt", reading(long), ""],
        ]
        times = {}
        for seconds in (USUAL_S, 10 * USUAL_S):
            write_walk(walk := folder / f"{seconds}.h5", long_walk(seconds))
            jobs = {"Hand over": (hand_over, walk, folder / f"hand-over {seconds}")}
            for suffix in FORMATS:
                file = folder / f"{seconds}{suffix[1:]}{suffix}"
                jobs[f"Export {suffix}"] = (export, walk, file)
                jobs[f"Import that {suffix}"] = (load, file, file.with_suffix(".h5"))
            for work, job in jobs.items():
                times.setdefault(work, []).append(in_fresh_process(measured, *job))
        rows += [
            [
                f"{work}, {USUAL_S} s and {10 * USUAL_S:,} s of six links",
                "; ".join(both),
                "10x time",
            ]
            for work, both in times.items()
        ]
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
