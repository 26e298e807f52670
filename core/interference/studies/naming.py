"""The studies of whether the right devices are named: accuracy, noise and concurrent."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Heatmap, Study, Table
from sightwalk.core.interference.methods import Judgement, Method
from sightwalk.core.interference.studies.bench import MOST_CLIPS, Bench, curves_chart, curves_table
from sightwalk.core.interference.studies.labelled import Clip
from sightwalk.core.interference.studies.scores import NONE, Scores, accuracy, first_choice, named
from sightwalk.core.measurements import to_dbm

NOISE_DB = (0, 2, 5, 10, 15, 20)


def study_accuracy(bench: Bench) -> Study:
    clips, library = bench.labelled.clips(), bench.labelled.library
    classes = [*library.names, NONE]
    truths = [min(clip.devices, default=NONE) for clip in clips if len(clip.devices) < 2]
    rows: list[list[str | float]] = []
    figures, right = [], {}

    def score(title: str, method: Method) -> None:
        judged = [method.judge(clip.sweeps) for clip in clips]
        scores = Scores.of([named(method, one) for one in judged], [c.devices for c in clips])
        single = (one for one, clip in zip(judged, clips, strict=True) if len(clip.devices) < 2)
        choices = [first_choice(method, one) for one in single]
        right[title] = np.equal(choices, truths)
        shares = [right[title].mean() if truths else np.nan, scores.exact, scores.false_alarms]
        rows.append([title, *(round(100 * share, 1) for share in shares), round(scores.f1, 3)])
        pairs = Counter(zip(truths, choices, strict=True))
        counts = [[pairs[truth, choice] for choice in classes] for truth in classes]
        figures.append(
            Heatmap(title, "Named first", "On the air", "Clips", counts, classes, classes)
        )

    for name in bench.each_method():
        score(name, bench.trained(name))
        if name == "cnn-softmax":
            score(f"{name}, last layer", bench.trained(name, added=library.names[-1]))
    several = len(clips) - len(truths)
    notes = [f"{len(truths)} clips hold one device or none. F1 is over the other {several}."]
    if "cnn-softmax" in right:
        notes.append(f"Last layer: {library.names[-1]} was added by retraining that layer alone.")
    if truths and {"nnls", "cnn-softmax"} <= set(right):
        apart = np.mean(right["nnls"] != right["cnn-softmax"])
        notes.append(f"In {apart:.0%} of the clips only one of nnls and cnn-softmax was right.")
    columns = ["Method", "First choice (%)", "Exact (%)", "False alarms (%)", "F1"]
    return Study("Accuracy", Table(columns, rows), figures, notes)


def study_noise(bench: Bench) -> Study:
    clips = bench.labelled.clips([0, 1], MOST_CLIPS)
    rng = np.random.default_rng(bench.seed)
    noises = [rng.standard_normal(clip.sweeps.power_dbm.shape, np.float32) for clip in clips]

    def noisy(noise_db: float) -> list[Clip]:
        return [
            replace(c, sweeps=replace(c.sweeps, power_dbm=c.sweeps.power_dbm + noise_db * noise))
            for c, noise in zip(clips, noises, strict=True)
        ]

    curves = {}
    for name in bench.each_method():
        method = bench.trained(name)
        curves[name] = [accuracy(method, noisy(noise_db)) for noise_db in NOISE_DB]
    chart = curves_chart("Noise", "Added noise (dB)", "First choice right (%)", NOISE_DB, curves)
    chance = 100 / (len(bench.labelled.library.signatures) + 1)
    note = (
        f"First choice right (%) on {len(clips)} clips, with normal noise added in dB to each "
        f"level. Chance is {chance:.0f}%."
    )
    return Study("Noise", curves_table("Noise (dB)", NOISE_DB, curves), [chart], [note])


def study_concurrent(bench: Bench) -> Study:
    pairs, singles = bench.labelled.clips([2]), bench.labelled.clips()
    first, second = sorted(pairs[0].devices)
    # Nothing, one device, both, the other, nothing: as far as the set has such clips.
    story = [set(), {first}, {first, second}, {second}, set()]
    scenes = [scene for on in story for scene in [c for c in singles if c.devices == on][:2]]
    on_air = [" + ".join(sorted(scene.devices)) or NONE for scene in scenes]
    columns = [str(number) for number in range(1, len(scenes) + 1)]
    rows: list[list[str | float]] = []
    figures = []
    for name in bench.each_method():
        method = bench.trained(name)
        answers = [named(method, method.judge(clip.sweeps)) for clip in pairs]
        found = [len(answer & clip.devices) for answer, clip in zip(answers, pairs, strict=True)]
        rows.append([name, *(round(100 * found.count(n) / len(found), 1) for n in (2, 1, 0))])
        scale, values = _shown(name, [method.judge(scene.sweeps) for scene in scenes])
        figures.append(Heatmap(name, "Clip", "Device", scale, values, method.names, columns))
    notes = [
        f"{len(pairs)} clips with two devices.",
        "The figures' clips hold, in turn: " + "; ".join(on_air) + ".",
    ]
    table = Table(["Method", "Both named (%)", "One (%)", "Neither (%)"], rows)
    return Study("Two devices at once", table, figures, notes)


def _shown(name: str, judged: list[Judgement]) -> tuple[str, NDArray[np.float64]]:
    outputs = np.array([one.output for one in judged]).T
    if name.startswith(("cnn", "cosine")):
        return "Output", outputs.round(2)
    return "Power (dBm)", np.maximum(to_dbm(outputs), -110).round()
