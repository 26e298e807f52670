"""What a campaign's track record says of a model, by the walks' present labels. No torch."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Result, Table
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.los.card import ModelCard, title_of
from sightwalk.core.los.evaluation.metrics import Scores, Truth, Values, score
from sightwalk.core.los.options import GUARD_S
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.record.calibration import ConfidenceCurve
from sightwalk.core.los.record.lineage import lineage, tag_of
from sightwalk.core.measurements import Label, Stream, Walk
from sightwalk.core.measurements.identity import IdentityIndex
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign.record_file import RadioKind, ScoredWalk, read_scored_walks
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.catalogue.listing import Catalogue, ListedFile, Listing
from sightwalk.core.walks.paths import RECORD_FILE

# These are judgements. A stretch is the time under one label, from one change to the next.
_RECENT_WALKS = 10  # the record reaches back at least so far,
_RECENT_STRETCHES = 50  # and until it holds so many of each label,
_OUTGROWN_STRETCHES = 12  # or only so many, to a model with under half of the present one's walks
_CHECKED_STRETCHES = 8  # of each label, before a confidence is shown
_CHECKED_WALKS = 3
_CHECKED_WITHIN = 0.10  # half the interval. A confidence is then expected to be off by about 0.04


class Trial(NamedTuple):
    """The labelled windows of one walk, as a model scored them before it had seen the walk."""

    file: Path
    margin: Values
    los: Truth
    stretch: NDArray[np.intp]  # numbered from 0

    @classmethod
    def of(cls, scored: ScoredWalk, entry: ListedFile) -> "Trial":
        """Keep the windows that lie under one label, clear of a change, as in any score."""
        (start_s, end_s, margin), labels = scored.windows.T, entry.labels
        # The two ends of the recording are not changes. Its last packets may be in no window.
        from_s = np.where(labels.start_s > start_s[0] + 1e-3, labels.start_s + GUARD_S, -np.inf)
        until_s = np.where(labels.end_s < end_s[-1] - 1e-3, labels.end_s - GUARD_S, np.inf)
        middle_s = (start_s + end_s) / 2
        span = np.searchsorted(labels.start_s, middle_s, side="right") - 1
        kept = labels.at(middle_s) != Label.UNLABELLED
        kept &= (from_s[span] <= start_s) & (end_s < until_s[span])
        stretch = np.unique(span[kept], return_inverse=True)[1]
        return cls(entry.path, margin[kept], labels.los[span[kept]] == Label.LOS, stretch)

    def stretches(self, los: bool) -> int:
        return len(np.unique(self.stretch[self.los == los]))


@dataclass(frozen=True, eq=False, repr=False)
class TrackRecord(Result):
    """How a model and its forebears did on the latest walks of one radio, before they saw them."""

    card: ModelCard
    radio: RadioKind = field(default_factory=RadioKind)
    trials: Sequence[Trial] = ()  # the earliest first
    inputs: Inputs = field(default_factory=Inputs)

    @property
    def walks(self) -> int:
        return len(self.trials)

    @cached_property
    def scores(self) -> Scores | None:
        """None until there are both labels: a model could be right by always saying the one."""
        if not min(self._stretches):
            return None
        group = np.repeat(range(self.walks), [len(trial.los) for trial in self.trials])
        return score(*self._windows, group)

    @property
    def is_guess(self) -> bool:
        """Whether the record leaves open that the model is no better than a coin."""
        return not self.scores or self.scores.interval[0] <= 0.5

    @cached_property
    def supports_confidence(self) -> bool:
        if self.is_guess or not self.scores:
            return False
        low, high = self.scores.interval
        enough = self.walks >= _CHECKED_WALKS and min(self._stretches) >= _CHECKED_STRETCHES
        return enough and high - low <= 2 * _CHECKED_WITHIN

    @cached_property
    def calibration(self) -> ConfidenceCurve:
        """The record's, once that can support one. Until then the card's, which is never shown."""
        if not self.supports_confidence:
            return ConfidenceCurve(self.card.confidence_scale)
        return ConfidenceCurve.fit(*self._windows, cases=sum(self._stretches))

    def calibrated(self, predictions: Predictions) -> Predictions:
        """Give them the confidence that the indicator goes by. Nothing else changes."""
        confidence = self.calibration.confidence(predictions.margin)
        return replace(predictions, confidence=confidence.astype(np.float32))

    @property
    def words(self) -> str:
        """Give it in a few words, as the indicator does."""
        if self.scores:
            walks = f"{self.walks:,} walks" if self.walks > 1 else "walk"
            return f"right {self.scores.balanced_accuracy:.0%} on your last {walks}"
        if self.trials:
            return f"not yet tested on {'NLOS' if self.trials[0].los[0] else 'LOS'} with this radio"
        return "no record on this radio"

    @property
    def meaning(self) -> str:
        """Say what follows for the indicator, and what would change that."""
        if self.supports_confidence:
            return "The confidence that is shown is calibrated on these walks."
        if not self.is_guess:
            return "A confidence is shown once more labelled walks can support one."
        if self.scores:
            return "That could be chance, so its verdicts are guesses. Label more walks, and train."
        return "Its verdicts are guesses until it is tested on walks with both labels."

    @property
    def summary(self) -> str:
        radio, words = f", {_title(self.radio)}" if self.trials else "", self.words
        if self.scores:
            low, high = self.scores.interval
            words += f" (95% interval {100 * low:.0f} to {100 * high:.0f})"
        return f"Track record{radio}: {words}. {self.meaning}"

    def table(self) -> Table:
        def right(trial: Trial, los: bool) -> str:
            margin = trial.margin[trial.los == los]
            return f"{((margin >= 0) == los).mean():.0%}" if len(margin) else ""

        rows = [[t.file.stem, right(t, True), right(t, False)] for t in self.trials]
        return Table(["Walk", "LOS right", "NLOS right"], rows)

    def parts(self) -> list[str | Table]:
        return [self.summary, *([self.table()] if self.trials else [])]

    def json_keys(self) -> dict[str, Any]:
        return {
            "radio": self.radio.name or None,
            "simulated": self.radio.simulated,
            "walks": self.walks,
            "scores": self.scores and asdict(self.scores),
            "guess": self.is_guess,
            "calibrated": self.supports_confidence,
        }

    @cached_property
    def _windows(self) -> tuple[Values, Truth]:
        margin = np.concatenate([trial.margin for trial in self.trials])
        return margin, np.concatenate([trial.los for trial in self.trials])

    @cached_property
    def _stretches(self) -> list[int]:
        return [sum(trial.stretches(los) for trial in self.trials) for los in (True, False)]


class CampaignRecord:
    """All that was scored of the walks that count now: not those excluded, trashed or moved out."""

    def __init__(
        self, scored: Sequence[ScoredWalk] = (), listing: Listing | None = None, problem: str = ""
    ) -> None:
        self.problem = problem  # why the file could not be read
        entries = listing.entries if listing else ()
        self._entries = [entry for entry in entries if _can_be_scored(entry)]
        index = IdentityIndex[int]()
        for number, entry in enumerate(self._entries):
            index.add(entry.identity, number)
        self._scored = [
            (each, entry)
            for each in scored
            for entry in (self._entries[number] for number in index.find(each.identity)[:1])
            if entry.info and entry.info.transmitter in (None, 0, each.transmitter)
        ]
        self._known: dict[tuple[str, RadioKind], TrackRecord] = {}

    def of(self, card: ModelCard, radio: RadioKind) -> TrackRecord:
        if (key := (tag_of(card).id, radio)) not in self._known:
            self._known[key] = TrackRecord(card, radio, self._recent_trials(card, radio))
        return self._known[key]

    def of_walk(self, card: ModelCard, walk: Walk) -> TrackRecord:
        """Give the record on the radio that a walk is from."""
        return self.of(card, radio_of(walk))

    def of_model(self, card: ModelCard) -> list[TrackRecord]:
        """Give its record on each radio that it has one on: real ones first, and the latest."""
        radios = dict.fromkeys(each.radio for each, _ in reversed(self._of_lineage(card)))
        records = (self.of(card, radio) for radio in sorted(radios, key=lambda r: r.simulated))
        return [record for record in records if record.trials]

    def unscored(self, card: ModelCard | None) -> list[Path]:
        """Give the labelled walks that neither it nor a forebear has met, the earliest first."""
        if self.problem or not card:
            return []
        met = {entry.path for _, entry in self._of_lineage(card)}
        return [entry.path for entry in sorted(self._entries, key=_start) if entry.path not in met]

    def _of_lineage(self, card: ModelCard) -> list[tuple[ScoredWalk, ListedFile]]:
        models = lineage(card, {each.model for each, _ in self._scored})
        return [(each, entry) for each, entry in self._scored if each.model in models]

    def _recent_trials(self, card: ModelCard, radio: RadioKind) -> list[Trial]:
        """Of two scores of a walk, the first counts."""
        first: dict[Path, tuple[ScoredWalk, ListedFile]] = {}
        for each, entry in self._of_lineage(card):
            if each.radio == radio and len(each.windows):
                first.setdefault(entry.path, (each, entry))
        trials: list[Trial] = []
        stretches = np.zeros(2, int)
        for each, entry in reversed(first.values()):
            outgrown = 2 * each.model.walks < len(card.walks)
            wanted = _OUTGROWN_STRETCHES if outgrown else _RECENT_STRETCHES
            if len(trials) >= _RECENT_WALKS and stretches.min() >= wanted:
                break
            if len((trial := Trial.of(each, entry)).los):
                trials.append(trial)
                stretches += [trial.stretches(True), trial.stretches(False)]
        return trials[::-1]


def read_record(folder: Path, listing: Listing | None = None) -> CampaignRecord:
    """Read what is stored with a campaign. A file that cannot be read shows in `problem`."""
    try:
        scored = read_scored_walks(folder)
    except (SightwalkError, OSError) as error:
        return CampaignRecord(problem=explain(error))
    return CampaignRecord(scored, listing or Catalogue().list([folder]))


def record_around(path: Path | None) -> CampaignRecord:
    """Read the record of the campaign that a walk or a folder is in, if that has one."""
    if not (path and path.exists()):
        return CampaignRecord()
    folder = Campaign.of(path).folder
    return read_record(folder) if (folder / RECORD_FILE).exists() else CampaignRecord()


def radio_of(walk: Walk) -> RadioKind:
    return RadioKind.of(walk.info.radio, walk.info.simulated, walk.packets.largest_shape[0])


def _can_be_scored(entry: ListedFile) -> bool:
    has_csi = Stream.CSI in entry.identity.fingerprints
    return has_csi and len(entry.labels) > 0 and not (entry.left_out or entry.excluded)


def _start(entry: ListedFile) -> float:
    started = entry.info and entry.info.started_utc
    return started.timestamp() if started else -np.inf


def _title(radio: RadioKind) -> str:
    if radio.simulated:
        return "in simulation"
    return f"on {title_of(radio.name) or f'a radio with {radio.tones:,} tones'}"
