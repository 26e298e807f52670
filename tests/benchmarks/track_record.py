"""The track record and the stop verdict on real recordings.

Each set is replayed as a campaign, in a seeded order, a few recordings at a time: they are scored
into the record, and the model that is then trained on all so far is adopted. After each step, the
record is set beside that model's score on the recordings still to come, while a fifth are left.
It takes about four minutes of one core.
"""

import shutil
import tempfile
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sightwalk as sw
from sightwalk.core.charts import Table
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.evaluation.evaluate import WindowScores
from sightwalk.core.los.evaluation.metrics import balancing_weights, score
from sightwalk.core.los.options import DEFAULT_OPTIONS, GUARD_S
from sightwalk.core.los.progress import ProgressScope
from sightwalk.core.los.record.standing import CampaignRecord, read_record
from sightwalk.core.los.scoring import looks_at
from sightwalk.core.los.training import fit_model, read_for_training
from tests.shared_data import DATA

AT_A_TIME = {"los-esp32": 10, "los-robot": 12, "los-flat": 3}
LEFT_AT_LEAST = 0.2


class Step(NamedTuple):
    record: sw.TrackRecord
    margin: np.ndarray  # of the windows still to come
    los: np.ndarray

    @property
    def later(self):
        return balancing_weights(self.los) @ ((self.margin >= 0) == self.los)

    @property
    def holds(self):
        low, high = self.record.scores.interval
        return low <= self.later <= high

    @property
    def confidence_error(self):
        """The mean gap between confidence and being right, over bins of a tenth."""
        confidence = self.record.calibration.confidence(self.margin)
        excess = (confidence - ((self.margin >= 0) == self.los)) * balancing_weights(self.los)
        return np.abs(np.bincount((10 * confidence).astype(int), excess)).sum()


def trained_on(walks):
    """The network that `train` saves, without the four folds that only score it."""
    data = read_for_training(walks, DEFAULT_OPTIONS)
    return fit_model(data, DEFAULT_OPTIONS, ProgressScope(None), None)


def windows_of(model, walks):
    data = LabelledWalks.for_model(sw.open_walks(walks), model.card, model.network.takes, GUARD_S)
    scored = WindowScores.of(model, data.segments, ProgressScope(None))
    return scored.margin, scored.los


def replay(name, seed, *, learning):
    walks, model = list(sw.open_walks(DATA / name)), sw.load_model()
    np.random.default_rng(seed).shuffle(walks)
    step, last = AT_A_TIME[name], int(len(walks) * (1 - LEFT_AT_LEAST))
    with tempfile.TemporaryDirectory() as campaign:
        for done in range(step, last + 1, step):
            for number in range(done - step, done):
                shutil.copy(walks[number].path, Path(campaign, f"walk {number:03}.npz"))
            sw.track_record(campaign, model, keep=True)
            with suppress(sw.NotEnoughDataError):  # as with too little of one label
                model = trained_on(campaign) if learning else model
            record = sw.track_record(campaign, model, keep=True)
            with suppress(sw.NotEnoughDataError):
                yield Step(record, *windows_of(model, walks[done:]))


def record_rows(title, steps):
    scored = [step for step in steps if step.record.scores]
    gaps = [abs(step.record.scores.balanced_accuracy - step.later) for step in scored]
    held = f"{sum(step.holds for step in scored)} of {len(scored)} steps"
    yield f"{title}: later score in the interval", f"{held}; off by {np.mean(gaps):.3f}", "all"
    shown = [step for step in scored if step.record.supports_confidence]
    errors = " ".join(f"{step.confidence_error:.3f}" for step in shown)
    measured = f"from {shown[0].record.walks} walks: {errors}" if shown else "never shown"
    yield f"{title}: confidence off by", measured, "0.08"


def stop_scores(trials):
    """Score each recording as one stop, and its windows, by the model and record beside it."""
    verdicts = [
        looks_at(model, walk).verdict(0, np.inf, record.of_walk(model.card, walk))
        for model, walk, record in trials
    ]
    los = np.array([walk.labels.los[0] == sw.Label.LOS for _, walk, _ in trials])
    margin = np.array([verdict.margin for verdict in verdicts])
    read = np.isfinite(margin)
    stops = score(margin[read], los[read], np.arange(read.sum()))
    margins = [sw.predict(model, walk, hop=10).margin for model, walk, _ in trials]
    group = np.repeat(range(len(trials)), list(map(len, margins)))
    windows = score(np.concatenate(margins), los[group], group)
    looks = np.median([verdict.looks for verdict in verdicts])
    return (
        f"{stops}, AUC {stops.auc:.3f}, of {read.sum()} stops with {looks:.1f} looks; "
        f"by window {windows.balanced_accuracy:.1%}, AUC {windows.auc:.3f}"
    )


def with_record_of_the_rest(name, seed):
    """Give each half of a set a campaign whose record holds the other half. Nothing is trained."""
    paths = [walk.path for walk in sw.open_walks(DATA / name)]
    np.random.default_rng(seed).shuffle(paths)
    starter, trials = sw.load_model(), []
    with tempfile.TemporaryDirectory() as folder:
        for half in (0, 1):
            (campaign := Path(folder, str(half))).mkdir()
            for number, path in enumerate(paths[half::2]):
                shutil.copy(path, campaign / f"earlier {number:03}.npz")
            sw.track_record(campaign, starter, keep=True)
            record = read_record(campaign)
            trials += [(starter, sw.open_walk(path), record) for path in paths[1 - half :: 2]]
    return trials


def stop_rows(seed):
    starter, none = sw.load_model(), CampaignRecord()
    for name, target in [("los-robot", "68%"), ("los-flat", "AUC 0.95"), ("los-esp32", "")]:
        trials = [(starter, walk, none) for walk in sw.open_walks(DATA / name)]
        yield f"{name}: stop verdict, starter", stop_scores(trials), target
        trials = with_record_of_the_rest(name, seed)
        yield f"{name}: the same, with a record of the other half", stop_scores(trials), target
    for name, target in [("los-esp32", "85%"), ("los-flat", "AUC 0.95")]:
        walks = list(sw.open_walks(DATA / name))
        sites = {walk.site for walk in walks}
        models = {site: trained_on([w for w in walks if w.site != site]) for site in sites}
        trials = [(models[walk.site], walk, none) for walk in walks]
        yield f"{name}: stop verdict, each site left out", stop_scores(trials), target


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the recordings' order")
    seed, rows = parser.parse_args().seed, []
    for name in AT_A_TIME:
        rows += record_rows(f"{name}, learning", list(replay(name, seed, learning=True)))
        rows += record_rows(f"{name}, starter", list(replay(name, seed, learning=False)))
    print(Table(["Work", "Measured", "Target"], [*rows, *stop_rows(seed)]))


if __name__ == "__main__":
    main()
