"""The speed of NNLS, the detector and the path-loss fit, on simulated sweeps."""

import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy.optimize import nnls

from sightwalk.core.charts import Table
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import save_library
from sightwalk.core.interference.nnls import NnlsSolver
from sightwalk.core.interference.results import WINDOW_S
from sightwalk.core.interference.signature import Signature, mean_mw
from sightwalk.core.interference.windows import newest
from sightwalk.core.pathloss.estimation import fit_law
from sightwalk.core.pathloss.readings import Readings
from sightwalk.core.simulate.scene import Analyzer, Placed
from tests.core.interference.helpers import DEVICES, clip, invented, reference, saved, usual_library

FINE = Analyzer(step_hz=188e3, bins=450, sweep_s=0.44)
WINDOWS = 40
HOP_S = 0.5  # as on the Live screen


def timed(work):
    began = perf_counter()
    result = work()
    return perf_counter() - began, result


def large_library(emitters, analyzer):
    references = (reference(e, seed, analyzer=analyzer) for seed, e in enumerate(emitters.values()))
    return Library(tuple(map(Signature, emitters, references)))


def windows_of(emitters, analyzer):
    scene = [Placed(emitter, -60) for emitter in list(emitters.values())[:3]]
    sweeps = clip(*scene, seconds=WINDOW_S + HOP_S * WINDOWS, analyzer=analyzer)
    return [newest(sweeps[sweeps.time_s < WINDOW_S + HOP_S * hop]) for hop in range(WINDOWS)]


def against_scipy(library, windows):
    """Solve a sliding window, starting from the last one's devices, and again from nothing."""
    spectra = np.array([mean_mw(signature.sweeps) for signature in library.signatures])
    columns = np.ascontiguousarray(spectra.T / spectra.max(axis=1))
    solver, hint, ours_s, cold_s, theirs_s, excess = NnlsSolver(columns), [], [], [], [], []
    for window in windows:
        target = mean_mw(window) / mean_mw(window).max()
        seconds, (_, residual) = timed(lambda: nnls(columns, target, maxiter=30_000))  # noqa: B023
        theirs_s.append(seconds)
        cold_s.append(timed(lambda: solver.solve(target))[0])  # noqa: B023
        seconds, power = timed(lambda: solver.solve(target, hint))  # noqa: B023
        ours_s.append(seconds)
        hint = np.flatnonzero(power)
        excess.append(np.linalg.norm(columns @ power - target) / residual - 1)
    ours, cold, theirs = (1e3 * np.median(seconds) for seconds in (ours_s, cold_s, theirs_s))
    measured = (
        f"{theirs / ours:.1f}x ({ours:.2f} ms against {theirs:.2f} ms), {theirs / cold:.1f}x with "
        f"no last window; residual within {max(excess):.0e}"
    )
    return [f"NNLS, 900 signatures of {len(columns)} bins, beside scipy", measured, "5x"]


def detecting(title, library, windows, target=""):
    making_s, detector = timed(lambda: Detector(library, windows[0].frequency_hz))
    each_s = np.median([timed(lambda w=window: detector.detect(w))[0] for window in windows[:10]])
    return [
        f"Detector, {title}",
        f"{1e3 * each_s:.0f} ms a window; {making_s:.2f} s to make",
        target,
    ]


def commands(folder):
    save_library(folder / "site.library", usual_library())
    rows = []
    for seconds in (60, 600):
        sweeps = clip(Placed(DEVICES["analog camera"], -60), seconds=seconds)
        words = ["detect", saved(folder / f"{seconds}.h5", sweeps), "--library", "site.library"]
        command = [sys.executable, "-m", "sightwalk.gui", *words]
        taken_s, _ = timed(
            lambda c=command: subprocess.run(c, cwd=folder, check=True, capture_output=True)
        )
        rows.append([f"detect, a walk of {seconds} s", f"{taken_s:.1f} s", "at most 10x for 10x"])
    return rows


def fitting(count):
    rng = np.random.default_rng(0)
    distance_m = rng.uniform(1, 40, count)
    power_dbm = -40 - 30 * np.log10(distance_m) + rng.normal(0, 4, count)
    readings = Readings.of(distance_m, np.maximum(power_dbm, -80), power_dbm < -80)
    seconds = min(timed(lambda: fit_law(readings))[0] for _ in range(3))
    return [f"Censored fit with its interval, {count:,} readings", f"{1e3 * seconds:.0f} ms", ""]


def main():
    emitters, rows = invented(0, 900), []
    for analyzer in (Analyzer(), FINE):
        library, windows = large_library(emitters, analyzer), windows_of(emitters, analyzer)
        rows.append(against_scipy(library, windows))
        few = Library(library.signatures[:8])
        rows.append(detecting(f"8 signatures, 3 on, {analyzer.bins} bins", few, windows, "20 ms"))
        if analyzer is not FINE:
            rows.append(detecting("the 30 generic signatures", Library.generic(), windows))
            rows.append(detecting("900 signatures, 3 on", library, windows[:5], "200 ms"))
    with tempfile.TemporaryDirectory() as folder:
        rows += commands(Path(folder))
    print(Table(["Work", "Measured", "Target"], [*rows, fitting(1000), fitting(100_000)]))


if __name__ == "__main__":
    main()
