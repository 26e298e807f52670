"""The Python API: each line is a script of its own, timed with its imports.

Words as arguments choose lines, as for `commands`.
"""

from tests.benchmarks.side_by_side import Work, compare

# The baseline has no `import sightwalk as sw`, so lines that it shares use the names of its manual.
HOMES = {
    "Detector": "interference.detector",
    "export_walk": "walks.export",
    "fit_path_loss": "pathloss.fitting",
    "load_library": "interference.library_file",
    "load_model": "los.model",
    "open_walk": "walks.opening",
    "predict": "los.scoring",
    "walk_readings": "pathloss.gathering",
}
SHARED = [
    "open_walk('walk.h5').packets[5000:6000].iq",
    "predict(load_model(), open_walk('walk.h5'), hop=10)",
    "Detector(load_library('own.library'), (s := open_walk('walk.h5').sweeps).frequency_hz)"
    ".survey(s)",
    "fit_path_loss(walk_readings([open_walk('walk.h5')]))",
    "export_walk(open_walk('walk.h5'), Path('out/walk.npz'))",
]
NEW = [
    "sw.import_walks('esp32.csv', 'out/walk.h5')",
    "sw.stop_verdicts('starter', 'walk.h5')",
    "sw.evaluate('starter', 'fast.h5')",
    "sw.labelling_advice('walk.h5')",
    "sw.train('fast.h5')",
    "d = sw.WindowDataset('walk.h5'); [d[n] for n in range(0, len(d), len(d) // 1000)]",
    "sw.detect('wide.h5', 'generic.library')",
    "sw.learn_unknown('camera', 'walk.h5')",
    "sw.fit_path_loss('walk.h5', 'own.library', 'camera')",
    "sw.plot(sw.power_map('floor.h5', 'own.library', 'camera'))",
    "sw.locate('floor.h5')",
    "sw.plot(sw.open_walk('walk.h5'))",
    "sw.report('floor.h5', 'out/report.html')",
    "sw.export('floor.h5', 'out/hand-over', mask=True)",
]


def imports_for(line):
    used = (f"from sightwalk.core.{home} import {n}\n" for n, home in HOMES.items() if n in line)
    return "from pathlib import Path\n" + "".join(used)


def main():
    shared = [Work(line, script=imports_for(line)) for line in SHARED]
    compare(shared + [Work(line, is_new=True, script="import sightwalk as sw\n") for line in NEW])


if __name__ == "__main__":
    main()
