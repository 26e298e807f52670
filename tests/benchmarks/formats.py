"""Reading files beside numpy and scipy, and every export at a usual length and ten times it."""

import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy.io import loadmat

from sightwalk.core.charts import Table
from sightwalk.core.formats.distance_table import read_distance_table
from sightwalk.core.formats.files import read_file
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.walks.campaign.handover import hand_over
from sightwalk.core.walks.export import FORMATS, export_walk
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


def segments(path, rows, spelled):
    """Write 40 segments of 256 bins a sweep, with levels as `spelled` prints them."""
    levels = np.random.default_rng(0).normal(-70, 8, (rows, 256)).astype(np.float32)
    with path.open("w") as file:
        for n, row in enumerate(levels):
            second, low_hz = n // 40, 2_400_000_000 + n % 40 * 2_560_000
            file.write(f"2026-03-02, 09:{second // 60:02}:{second % 60:02}, {low_hz}, ")
            file.write(f"{low_hz + 2_560_000}, 10000.00, 16, {', '.join(map(spelled, row))}\n")
    return path


def distances(path, rows):
    random = np.random.default_rng(0)
    points = np.c_[random.uniform(1, 50, rows), random.uniform(-90, -30, rows)]
    np.savetxt(path, points, "%.2f", ",", header="distance_m,power_dbm", comments="")
    return path


def races(folder):
    """Each rival reads the values alone, of a file that it is told the layout of."""

    def beside_loadtxt(read, path, skip, columns):
        return race(
            lambda: read(path),
            lambda: np.loadtxt(path, "f4", delimiter=",", skiprows=skip, usecols=columns),
        )

    source = DATA / "office-spectrum" / "walks" / "00.csv"
    for size, path in [(850, source), (LONG_SWEEPS, long_cumulative(source, folder / "long.csv"))]:
        yield f"{size:,} RF Explorer sweeps", beside_loadtxt(read_file, path, 6, range(4, 116))
    for name, spelled in [("rtl_power", "{:.2f}".format), ("soapy_power", str)]:
        for size in (200, 20_000):
            path = segments(folder / "segments.csv", size, spelled)
            yield f"{size:,} rows of {name}", beside_loadtxt(read_file, path, 0, range(6, 262))
    for size in (1000, 500_000):
        path = distances(folder / "distances.csv", size)
        yield f"{size:,} distances", beside_loadtxt(read_distance_table, path, 1, (0, 1))
    for seconds in (5, USUAL_S):
        walk = simulate_walk(seconds, seed=1)
        csv, npz, mat = (
            export_walk(walk, folder / f"{seconds}.{e}")[0] for e in ("csv", "npz", "mat")
        )
        yield f"{seconds} s of CSV packets", beside_loadtxt(read_file, csv, 1, range(31, 703))
        yield f"{seconds} s of .npz", race(partial(read_file, npz), partial(load_npz, npz))
        yield f"{seconds} s of .mat", race(partial(read_file, mat), partial(loadmat, mat))


def load_npz(path):
    with np.load(path) as arrays:
        return dict(arrays)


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
        (raced := folder / "races").mkdir()
        rows = [[f"Read {what}", result, ""] for what, result in races(raced)]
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
