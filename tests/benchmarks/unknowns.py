"""How well unlearned sources are found, and how seldom Wi-Fi passes for one."""

import time

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.formats.files import read_file
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.studies.context import LabelledSet
from sightwalk.core.interference.windows import windows
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from tests.core.interference.helpers import draw, mean_power_dbm
from tests.core.interference.sites import (
    ANALYZERS,
    SORTS,
    left_over,
    networks,
    roughly_placed,
    stranger,
)
from tests.shared_data import DATA

SEED = 5000  # not used in choosing the constants
SCANS = ["ar9223", "ar9390", "ar9550_20mhz", "ar9550_40mhz"]


def labelled_rows(name):
    labelled = LabelledSet(DATA / name)
    library, frequency_hz, clips = labelled.library, labelled.frequency_hz, labelled.clips()
    detector, left_out = Detector(library, frequency_hz), []
    empty = [detector.survey(clip.sweeps) for clip in clips if not clip.devices]
    for device in library.names:
        without = Detector(library.without(device), frequency_hz)
        left_out += [without.survey(clip.sweeps) for clip in clips if clip.devices == {device}]
    return [
        [f"{name}: {work} ({len(found)} clips)", f"{np.mean(list(map(test, found))):.0%}", target]
        for work, found, test, target in [
            ("anything in an empty clip", empty, lambda h: bool(h.interferers), "5%"),
            ("an unlearned device shown", left_out, lambda h: bool(h.interferers), "90%"),
            ("an unlearned device shown as unknown", left_out, lambda h: bool(h.unknown), ""),
            ("an unlearned device blamed on another", left_out, lambda h: bool(h.present), "5%"),
        ]
    ]


def real_rows():
    library, seen = LabelledSet(DATA / "office-spectrum").library, 0
    for scan in SCANS:
        sweeps = read_file(DATA / "camera-sweeps" / f"{scan}.csv").sweeps[:]
        unknowns = Detector(Library(), sweeps.frequency_hz).survey(sweeps).unknowns
        seen += any(each.low_hz < 2415e6 and each.high_hz > 2413e6 for each in unknowns)
    sweeps = read_file(DATA / "spectrum" / "WIFI_activity.rfe").sweeps[:]
    detector = Detector(library, sweeps.frequency_hz)
    found = [detector.survey(sweeps), *map(detector.detect, windows(sweeps))]
    wrong = [
        any(d.present for d in f.devices) or any(u.power_dbm > -85 for u in f.unknowns)
        for f in found
    ]
    return [
        ["camera-sweeps: seen unlearned", f"{seen} of {len(SCANS)}", "4"],
        [
            "Real Wi-Fi: a device, or an unknown over -85 dBm",
            f"{'yes' if wrong[0] else 'no'}; in {sum(wrong[1:])} of {len(wrong) - 1} windows",
            "no",
        ],
    ]


def table_rows():
    return [*labelled_rows("office-spectrum"), *labelled_rows("rough-spectrum"), *real_rows()]


def with_no_library(clips=30):
    """Devices 20 to 50 dB over the floor. At a busy site they come and go, or are walked past."""
    rng, analyzer, rows = np.random.default_rng(SEED), ANALYZERS["2.4 GHz"], []
    detector = Detector(Library(), analyzer.frequency_hz)
    for sort, kind in SORTS.items():
        row, errors_db = [sort], []
        for busy in (False, True):
            found = []
            for _ in range(clips):
                emitter, level_dbm = stranger(rng, sort), rng.uniform(-80, -50)
                placed = (
                    roughly_placed(rng, emitter, level_dbm) if busy else Placed(emitter, level_dbm)
                )
                sweeps = simulate_sweeps(
                    [*networks(rng, analyzer, busy), placed], 10, seed=draw(rng)
                )
                if unknown := detector.detect(sweeps).unknown:
                    found.append(unknown.kind is kind)
                    errors_db += [unknown.power_dbm - mean_power_dbm(emitter, level_dbm)] * (
                        not busy
                    )
            row.append(f"{len(found) / clips:.0%}, {sum(found) / clips:.0%}")
        rows.append([*row, f"{np.median(errors_db):+.1f}"])
    return Table(
        ["No library", "Seen, of the right kind", "At a busy site", "Power error (dB)"], rows
    )


def wifi_alone(clips=60):
    rng, rows = np.random.default_rng(SEED), []
    for name, analyzer in ANALYZERS.items():
        detector, row = Detector(Library(), analyzer.frequency_hz), [name]
        for busy in (False, True):
            scenes = (networks(rng, analyzer, busy) for _ in range(clips))
            every = [simulate_sweeps(s, 10, seed=draw(rng), analyzer=analyzer) for s in scenes]
            row.append(f"{np.mean([bool(detector.detect(each).unknown) for each in every]):.0%}")
        start_s = time.process_time()
        for sweeps in every:
            left_over(sweeps)
        rows.append([*row, f"{(time.process_time() - start_s) / clips * 1000:.1f}"])
    return Table(["Wi-Fi alone", "Any unknown", "At a busy site", "The search (ms a window)"], rows)


def main():
    print(Table(["Work", "Measured", "Target"], table_rows()), end="\n\n")
    print(with_no_library(), wifi_alone(), sep="\n\n")


if __name__ == "__main__":
    main()
