"""How well interferers are named and measured. Only the camera and the last rows are real."""

from collections import defaultdict
from dataclasses import replace
from itertools import permutations

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.formats.files import read_file
from sightwalk.core.formats.text.tables import TableFile
from sightwalk.core.interference.detecting import make_method
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.studies.context import LabelledSet
from sightwalk.core.interference.studies.naming import NamingScores
from sightwalk.core.measurements import blocks
from sightwalk.core.simulate.emitters import MHZ, Emitter
from sightwalk.core.simulate.scene import Placed
from tests.benchmarks import path_loss, unknowns
from tests.core.interference import helpers
from tests.core.interference.helpers import FREQUENCY_HZ, learned, names
from tests.core.interference.rough import SURPRISES, household, learned_among_wifi, rough_clip
from tests.shared_data import DATA

SEEDS = range(5000, 5006)  # none of these was used in training, or in choosing a constant
CAMERA_SCANS = ("ar9223", "ar9390", "ar9550_20mhz", "ar9550_40mhz")


def score_rows(where, results):
    """Score rows of (condition, answer, truth). An exact answer is of a clip with one device."""
    exact = defaultdict(list)
    for condition, answer, truth in results:
        if len(truth) == 1:
            exact[condition].append(answer == truth)
    at_once = exact.pop("all")
    each = ", ".join(f"{name} {np.mean(right):.0%}" for name, right in sorted(exact.items()))
    one = np.concatenate(list(exact.values()))
    scores = NamingScores.of(*list(zip(*results, strict=True))[1:])
    return [
        [f"{where}: exact, one condition ({len(one)} clips)", f"{one.mean():.1%}: {each}", "95%"],
        [f"{where}: exact, all at once ({len(at_once)} clips)", f"{np.mean(at_once):.1%}", "75%"],
        [f"{where}: F1, two or three devices", f"{scores.f1:.3f}", ""],
        [f"{where}: empty clips with a device named", f"{scores.false_alarms:.1%}", "5%"],
    ]


def answers(labelled):
    detector, clips = Detector(labelled.library, labelled.frequency_hz), labelled.clips()
    return [names(detector.survey(clip.sweeps)) for clip in clips], [c.devices for c in clips]


def rough_set():
    folder = DATA / "rough-spectrum"
    conditions = [row.cells[0] for row in TableFile(folder / "clips.csv").columns("condition")]
    results = list(zip(conditions, *answers(LabelledSet(folder)), strict=True))
    return score_rows("rough-spectrum", results)


def fresh_sets():
    results, blamed = [], []
    conditions = [*((name, [name]) for name in SURPRISES), *[("all", SURPRISES)] * 2]
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        emitters = household(rng)
        library = learned_among_wifi(rng, emitters)
        detector = Detector(library, FREQUENCY_HZ)
        without = {name: Detector(library.without(name), FREQUENCY_HZ) for name in emitters}
        for condition, surprises in conditions:
            several = rng.choice(list(emitters), 2, replace=False).tolist()
            for on in [[], [], several, *([name] for name in emitters)]:
                clip = rough_clip(rng, [emitters[name] for name in on], surprises)
                results.append((condition, names(detector.detect(clip)), set(on)))
                if len(on) == 1 and condition != "all":
                    blamed.append(bool(without[on[0]].detect(clip).present))
    where = f"{len(SEEDS)} fresh rough sets"
    work = f"{where}: an unlearned device blamed on a learned one"
    return [*score_rows(where, results), [work, f"{np.mean(blamed):.1%}", "5%"]]


def false_alarms(rate, clips=600):
    alarms = []
    for seed in SEEDS:
        rng = np.random.default_rng([seed, 1])
        detector = Detector(learned_among_wifi(rng, household(rng)), FREQUENCY_HZ, rate)
        for _ in range(clips // len(SEEDS)):
            surprises = [name for name in SURPRISES if rng.random() < 0.5]
            alarms.append(bool(detector.detect(rough_clip(rng, [], surprises)).present))
    work = f"False alarms, {len(alarms)} empty clips, half with busy Wi-Fi"
    return [work, f"{np.mean(alarms):.1%}", f"{rate:.0%}"]


def office_set():
    scores = NamingScores.of(*answers(LabelledSet(DATA / "office-spectrum")))
    return [
        ["office-spectrum: exact, one device or none", f"{scores.exact:.1%}", "98%"],
        ["office-spectrum: F1, two or three devices", f"{scores.f1:.3f}", "0.97"],
        ["office-spectrum: empty clips with a device named", f"{scores.false_alarms:.1%}", "5%"],
    ]


def real_camera():
    scans = [read_file(DATA / "camera-sweeps" / f"{name}.csv").sweeps[:] for name in CAMERA_SCANS]
    named = [
        Detector(Library().with_device("camera", one), one.frequency_hz).survey(other).present != []
        for one, other in permutations(scans, 2)
    ]
    return ["Real camera, named in another scan", f"{sum(named)} of {len(named)}", "10 of 12"]


def under_another():
    """Put a steady device 20 dB under one whose sidebands or skirts cover its strongest bin."""
    errors = {"sightwalk": [], "nnls": []}
    for seed in range(5000, 5040):
        rng = np.random.default_rng(seed)
        centre_hz = rng.uniform(2420, 2465) * MHZ
        strong = Emitter((centre_hz,), 1.5 * MHZ, 14, pedestal_hz=rng.uniform(5, 9) * MHZ)
        digital = Emitter((), rng.uniform(4, 10) * MHZ, rng.uniform(3, 8))
        beside_hz = centre_hz + rng.choice([-1, 1]) * rng.uniform(4, 9) * MHZ
        weak = replace([strong, digital][seed % 2], channels_hz=(beside_hz,))
        library = learned({"strong": strong, "weak": weak}, seed)
        clip = helpers.clip(Placed(strong, -50), Placed(weak, -70), seed=seed)
        true_dbm = helpers.mean_power_dbm(weak, -70)
        default = Detector(library, FREQUENCY_HZ).detect(clip)["weak"].power_dbm
        plain_mw = make_method("nnls", library, FREQUENCY_HZ).classify(clip).output[1]
        errors["sightwalk"].append(abs(default - true_dbm))
        errors["nnls"].append(abs(10 * np.log10(plain_mw + 1e-30) - true_dbm))
    ours, plain = map(np.median, errors.values())
    missed = int(np.isinf(errors["sightwalk"]).sum())
    measured = f"{ours:.1f} dB, counting {missed} of 40 missed (plain NNLS {plain:.1f} dB)"
    return ["Median power error, 20 dB under an overlapping device", measured, "1.5 dB"]


def real_sweeps():
    library, halves = helpers.real_wifi(DATA)
    frequency_hz = halves["low"].frequency_hz
    detector, plain = Detector(library, frequency_hz), make_method("nnls", library, frequency_hz)
    rows = []
    for size in (5, 10, 20, 50):
        tally = []
        for name, half in halves.items():
            for window in (block for block in blocks(half, size) if len(block) == size):
                found = detector.detect(window)
                likeliest = max(found.devices, key=lambda device: device.evidence).name
                strongest = plain.names[plain.classify(window).output.argmax()]
                wrong = bool(names(found) - {name})
                tally.append([found[name].present, wrong, likeliest == name, strongest == name])
        right, wrong, forced, published = np.mean(tally, axis=0)
        measured = f"named {right:.0%}, misnamed {wrong:.0%}; forced choice {forced:.0%}"
        work = f"Real Wi-Fi, {len(tally)} windows of {size} sweeps"
        rows.append([work, measured, f"plain NNLS, forced choice: {published:.0%}"])
    exact = sum(names(detector.survey(half)) == {name} for name, half in halves.items())
    return [*rows, ["Real Wi-Fi, whole second halves named exactly", f"{exact} of 3", "3 of 3"]]


def main():
    rows = [*rough_set(), *fresh_sets(), *office_set(), *map(false_alarms, (0.05, 0.01))]
    rows += [under_another(), path_loss.office_walks()[0], real_camera()]
    rows += [*real_sweeps(), *unknowns.table_rows()]
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
