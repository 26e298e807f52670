"""What a campaign's labels are short of. It takes no training, and reads little of each walk."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Result
from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.los.data.segments import CLASSES
from sightwalk.core.los.data.training_range import window_rssi_dbm
from sightwalk.core.los.evaluation.metrics import Truth, Values, roc
from sightwalk.core.los.looks import WHOLLY_CHANGED, channel_shapes
from sightwalk.core.measurements import Label, Unit, Walk, rows_between
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import WalkSources, open_walks
from sightwalk.core.wording import count

# These are judgements.
_MOST_MOMENTS, _LEAST_STEP_S = 40, 1.0  # sampled in each walk
_READ_PACKETS, _AVERAGED_PACKETS = 32, 5  # at each moment; other transmitters' may be among them
_ENOUGH_S, _ENOUGH_STRETCHES, _ENOUGH_WALKS = 60, 12, 5  # of each label
_GIVES_AWAY = 0.95  # the balanced accuracy of the best threshold
_ENOUGH_OVERLAP = 0.1  # of a label's time, that lies beyond the other's median
_ENOUGH_MOVEMENT = 0.25  # of the time


class WalkSample(NamedTuple):
    """Moments spread evenly over a walk's labelled time. The arrays are [moment]."""

    los: Truth
    seconds: NDArray[np.float64]  # that each stands for
    rssi_dbm: Values  # NaN where there is none
    distance_m: Values  # from the transmitter; NaN where it is unknown
    change: Values  # of the channel's shape, since the last moment of the same stretch, or NaN
    stretches: tuple[int, int]  # of LOS and of NLOS
    unit: Unit

    @classmethod
    def of(cls, walk: Walk) -> "WalkSample":
        labels = walk.labels
        ends_s = np.cumsum(labels.end_s - labels.start_s)
        labelled_s = float(ends_s[-1]) if len(labels) else 0.0
        moments = min(_MOST_MOMENTS, int(np.ceil(labelled_s / _LEAST_STEP_S)))
        step_s = labelled_s / max(1, moments)
        along_s = (np.arange(moments) + 0.5) * step_s
        span = ends_s.searchsorted(along_s)
        time_s = labels.end_s[span] - (ends_s[span] - along_s)
        kept, rssi_dbm, shapes = [], [], []
        for moment, start_s in enumerate(time_s):
            rows = rows_between(walk.packets, start_s, labels.end_s[span[moment]])
            packets = walk.packets[rows.start : min(rows.stop, rows.start + _READ_PACKETS)]
            if len(packets := packets[packets.usable & packets.has_csi][:_AVERAGED_PACKETS]):
                kept.append(moment)
                rssi_dbm.append(window_rssi_dbm(packets, len(packets))[0])
                shapes.append(channel_shapes(packets).mean(axis=0))
        if not kept:
            raise NotEnoughDataError(f"{walk.name} has no labelled CSI. Label it in Review.")
        span, marks_from = span[kept], walk.info.marks_from
        distance_m = walk.marks.distance_at(time_s[kept])
        change = (np.diff(shapes, axis=0) ** 2).sum(axis=1)
        los, nlos = (int((labels.los == label).sum()) for label in CLASSES)
        return cls(
            labels.los[span] == Label.LOS,
            np.full(len(kept), step_s),
            np.array(rssi_dbm),
            distance_m * np.nan if marks_from and marks_from.device else distance_m,
            np.r_[np.nan, np.where(np.diff(span), np.nan, change)],
            (los, nlos),
            walk.info.rssi_unit,
        )


class Shortage(NamedTuple):
    what: str  # such as "NLOS close by"
    how: str

    def __str__(self) -> str:
        return f"{self.what}: {self.how}"


@dataclass(frozen=True, repr=False)
class LabellingAdvice(Result):
    shortages: Sequence[Shortage]
    given_away_by: Sequence[str] = ()  # "RSSI", "distance", both or neither
    inputs: Inputs = field(default_factory=Inputs)

    @classmethod
    def of(cls, samples: Sequence[WalkSample]) -> "LabellingAdvice":
        los, seconds, rssi_dbm, distance_m, change = (
            np.concatenate(column) for column in zip(*(each[:5] for each in samples), strict=True)
        )
        cues = [
            _Cue("distance", -distance_m, "m", los, seconds),
            _Cue("RSSI", rssi_dbm, samples[0].unit, los, seconds),
        ]
        cues = [cue for cue in cues if cue.is_known]
        stretches = np.array([each.stretches for each in samples])
        shortages = [
            *_time(los, seconds),
            *[short for cue in cues if (short := cue.close_nlos())][:1],
            *[short for cue in cues if (short := cue.far_los())][:1],
            *_places(stretches),
            *_movement(change, seconds),
        ]
        return cls(shortages, [cue.name for cue in cues if cue.gives_labels_away])

    @property
    def headline(self) -> str:
        if names := self.given_away_by:
            cue = " or ".join(names)
            return f"These walks teach the model nothing yet: {cue} alone gives the labels away."
        if self.shortages:
            return "These walks are short of:"
        return "Nothing is plainly short: both labels, in many places, on the move."

    def parts(self) -> list[str]:
        return [self.headline, *map(str, self.shortages)]

    def json_keys(self) -> dict[str, Any]:
        shortages = [each._asdict() for each in self.shortages]
        return {"given_away_by": list(self.given_away_by), "short": shortages}


def labelling_advice(sources: WalkSources) -> LabellingAdvice:
    """Say what to record next, so that a model learns more than a threshold could."""
    selection = open_walks(sources)
    samples = [sample for _, sample in selection.each(WalkSample.of)]
    return replace(LabellingAdvice.of(samples), inputs=selection.inputs)


class _Cue:
    """Something other than the channel that could tell the labels apart. Higher is closer."""

    def __init__(self, name: str, values: Values, unit: str, los: Truth, seconds: Values) -> None:
        self.name, self._unit = name, unit
        known = np.isfinite(values)
        self.is_known = all(2 * known[own].sum() > own.sum() for own in (los, ~los))
        # A long walk has no more moments than a short one, so they are drawn again by time.
        ends_s = np.cumsum(seconds[known])
        drawn = ends_s.searchsorted(np.linspace(0, ends_s.max(initial=0), 4 * len(ends_s)))
        self._values, self._los = values[known][drawn], los[known][drawn]

    @property
    def gives_labels_away(self) -> bool:
        false_los, true_los, _ = roc(self._values, self._los)
        return bool(0.5 + np.abs(true_los - false_los).max() / 2 >= _GIVES_AWAY)

    def close_nlos(self) -> Shortage | None:
        usual = np.median(self._values[self._los])
        if np.mean(self._values[~self._los] >= usual) >= _ENOUGH_OVERLAP:
            return None
        where = self._beyond(usual, "within", "at an RSSI over")
        return Shortage("NLOS close by", f"put a wall or a door in the way, {where}.")

    def far_los(self) -> Shortage | None:
        usual = np.median(self._values[~self._los])
        if np.mean(self._values[self._los] <= usual) >= _ENOUGH_OVERLAP:
            return None
        where = self._beyond(usual, "beyond", "to an RSSI under")
        return Shortage("LOS far away", f"walk down a long hall or corridor, {where}.")

    def _beyond(self, value: np.floating, of_distance: str, of_rssi: str) -> str:
        if self._unit == "m":
            return f"{of_distance} {max(1, -value):.0f} m"
        return f"{of_rssi} {value:.0f} {self._unit}"


def _time(los: Truth, seconds: Values) -> list[Shortage]:
    return [
        Shortage(f"More {label.name}", f"there is {have_s:.0f} s. Record a minute or more.")
        for label, own in zip(CLASSES, (los, ~los), strict=True)
        if (have_s := round(seconds[own].sum())) < _ENOUGH_S
    ]


def _places(stretches: NDArray[np.intp]) -> list[Shortage]:
    """Take the counts [walk, label] for places, since most walks do not say where they went."""
    for label, own in zip(CLASSES, stretches.T, strict=True):
        total, walks = int(own.sum()), int(np.count_nonzero(own))
        if total and (total < _ENOUGH_STRETCHES or walks < _ENOUGH_WALKS):
            have = f"{label.name} was labelled {count(total, 'time')}, in {count(walks, 'walk')}"
            aim = f"{_ENOUGH_STRETCHES} places or more, over {_ENOUGH_WALKS} walks"
            return [Shortage("More places", f"{have}. Aim for {aim}.")]
    return []


def _movement(change: Values, seconds: Values) -> list[Shortage]:
    if not (known := np.isfinite(change)).any():
        return []
    # Half of a whole change, since two places may be alike by chance.
    moving = np.average(change[known] > WHOLLY_CHANGED / 2, weights=seconds[known])
    how = f"the channel stood still {1 - moving:.0%} of the time. Walk, or sway the antenna."
    return [Shortage("More movement", how)] if moving < _ENOUGH_MOVEMENT else []
