"""How well interferers are named and measured. All but the last rows are simulated."""

from dataclasses import replace

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.interference.detecting import make_method
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.studies.context import LabelledSet
from sightwalk.core.interference.studies.naming import NamingScores
from sightwalk.core.measurements import blocks
from sightwalk.core.simulate.emitters import MHZ, Emitter
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from tests.core.interference import helpers
from tests.core.interference.helpers import FREQUENCY_HZ, draw, invented, learned, names, traffic
from tests.shared_data import DATA

SEEDS = range(5000, 5010)  # none of these was used in choosing the method's constants


def office_clip(rng, emitters):
    scene = []
    for emitter in emitters:
        drift_hz = rng.normal(0, 1.5 * MHZ) if emitter.mains_hz else 0
        drifted = replace(emitter, channels_hz=tuple(np.add(emitter.channels_hz, drift_hz)))
        scene.append(Placed(drifted, rng.uniform(-78, -48), echo_share=rng.uniform(0.1, 0.8)))
    return simulate_sweeps([*traffic(rng), *scene], 10, seed=draw(rng))


def score_rows(where, scores):
    return [
        [f"{where}: exact, one device or none", f"{scores.exact:.1%}", "96%"],
        [f"{where}: F1, two or three devices", f"{scores.f1:.3f}", "0.97"],
        [f"{where}: false alarms, empty clips", f"{scores.false_alarms:.1%}", "5%"],
    ]


def office_set():
    labelled = LabelledSet(DATA / "office-spectrum")
    detector, clips = Detector(labelled.library, labelled.frequency_hz), labelled.clips()
    found = [detector.survey(clip.sweeps) for clip in clips]
    rows = score_rows(
        "office-spectrum", NamingScores.of(list(map(names, found)), [c.devices for c in clips])
    )
    wrongly = np.mean([bool(one.unknown) for one in found])
    rows.append(["office-spectrum: unknown reported, all devices known", f"{wrongly:.1%}", ""])
    left_out = []
    for name in labelled.library.names:
        without = Detector(labelled.library.without(name), labelled.frequency_hz)
        left_out += [without.detect(clip.sweeps) for clip in clips if clip.devices == {name}]
    return rows + unknown_rows("office-spectrum", left_out)


def unknown_rows(where, found):
    shown, blamed = np.mean([(bool(one.unknown), bool(one.present)) for one in found], axis=0)
    measured = f"{shown:.0%} shown as unknown, {blamed:.0%} blamed on another"
    return [[f"{where}: a device left out of the library ({len(found)} clips)", measured, ""]]


def other_devices():
    answers, truths, left_out = [], [], []
    for seed in SEEDS:
        rng, emitters = np.random.default_rng([seed, 2]), invented(seed)
        detector = Detector(learned(emitters, seed), FREQUENCY_HZ)
        for count in [0, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3] * 5:
            truths.append(set(rng.choice(list(emitters), count, replace=False).tolist()))
            clip = office_clip(rng, [emitters[name] for name in sorted(truths[-1])])
            answers.append(names(detector.detect(clip)))
        left_out += [detector.detect(office_clip(rng, [e])) for e in invented(seed + 100).values()]
    where = f"{len(SEEDS)} sets of invented devices"
    return score_rows(where, NamingScores.of(answers, truths)) + unknown_rows(where, left_out)


def false_alarms(rate, clips):
    alarms = []
    for seed in SEEDS:
        rng = np.random.default_rng([seed, 3])
        detector = Detector(learned(invented(seed), seed), FREQUENCY_HZ, rate)
        alarms += [detector.detect(office_clip(rng, [])).present != [] for _ in range(clips // 10)]
    return [f"False alarms, {len(alarms):,} empty clips", f"{np.mean(alarms):.1%}", f"{rate:.0%}"]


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
    rows = [*office_set(), *other_devices(), false_alarms(0.05, 1000), under_another()]
    print(Table(["Work", "Measured", "Target"], [*rows, *real_sweeps()]))


if __name__ == "__main__":
    main()
