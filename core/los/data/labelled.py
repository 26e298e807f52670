"""The labelled walks that a model is trained or scored on, and why a walk cannot be one."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from sightwalk.core.errors import MismatchError, NotEnoughDataError
from sightwalk.core.los.card import ModelCard
from sightwalk.core.los.data.links import Cut
from sightwalk.core.los.data.segments import (
    CLASSES,
    Segment,
    count_windows,
    find_segments,
    labelled,
    walks_of,
)
from sightwalk.core.los.data.windows import (
    THINNED_ABOVE,
    USUAL_RATE_HZ,
    Fits,
    WindowRule,
)
from sightwalk.core.measurements import Label, Layout, Walk
from sightwalk.core.measurements.cleaning import ToneLayout
from sightwalk.core.radios.registry import radio_named
from sightwalk.core.walks.catalogue.inputs import Inputs
from sightwalk.core.walks.opening import Selection, WalkSources, open_walks
from sightwalk.core.wording import count

_SAMPLED_PACKETS = 8192  # in a row, at each of up to eight places along a walk
_SLOWEST_RATE_HZ = 1.0  # a judgement: a window of 50 packets then takes nearly a minute
_LABEL_IT = "Press LOS and NLOS while recording, or label a walk in Review."

Mismatch = Callable[[Layout, str], MismatchError]  # words the refusal of a walk's tones


@dataclass(frozen=True)
class LabelledWalks:
    """Where the labelled windows are. No CSI is held: a segment reads its own when asked."""

    rule: WindowRule
    layouts: tuple[ToneLayout, ...]  # the commonest first
    segments: list[Segment]
    selection: Selection  # in which each walk that gave no segment is skipped, with its reason

    @classmethod
    def read(
        cls,
        sources: WalkSources,
        window: int,
        guard_s: float,
        cut: Cut,
        choose: Callable[[Sequence[ToneLayout], Layout], Sequence[ToneLayout]],
    ) -> Self:
        """Read for a new model, at the walks' own rate.

        `choose` picks among their slices' tones. It gets the commonest layout too, for a refusal.
        """
        selection = open_walks(sources)
        streams = _summarise(selection)
        packets = sum((stream.layouts for stream in streams), Counter[Layout]())
        by_tones = Counter[ToneLayout]()
        for layout, number in packets.items():
            by_tones.update({each.tones: number for each in cut(layout)})
        found = [tones for tones, _ in by_tones.most_common()]
        layouts = tuple(choose(found, packets.most_common(1)[0][0]))

        def fits(layout: Layout) -> bool:
            return any(each.tones in layouts for each in cut(layout))

        rule = WindowRule(window, training_rate_hz(streams))
        segments = _segments(selection, rule, fits, _unlike_most, guard_s)
        return cls(rule, layouts, segments, selection)

    @classmethod
    def for_model(cls, selection: Selection, card: ModelCard, fits: Fits, guard_s: float) -> Self:
        """Read what an existing model can score."""
        _summarise(selection)
        segments = _segments(selection, card.rule, fits, card.mismatch, guard_s)
        for walk in walks_of(segments):
            if card.is_new(walk.info.radio):
                selection.warn(walk, card.new_radio_warning(walk.info.radio))
        data = cls(card.rule, card.layouts, segments, selection)
        data.require_both_labels("A score")
        return data

    @property
    def inputs(self) -> Inputs:
        return self.selection.inputs

    def require_both_labels(self, purpose: str, least_s: float = 0) -> None:
        def seconds(label: Label) -> float:
            return count_windows(self.segments, label) / self.rule.rate_hz

        if scarce := [label for label in CLASSES if not seconds(label) > least_s]:
            have = " and ".join(f"{seconds(label):.0f} s of {label.name}" for label in CLASSES)
            wanted = " and of ".join(label.name for label in scarce)
            skipped = self.inputs.skipped
            others = f" ({count(len(skipped) - 1, 'other')} too.)" if len(skipped) > 1 else ""
            raise NotEnoughDataError(
                f"{purpose} needs both labels, and these walks have {have} in whole windows, away "
                f"from label changes. Record a minute or more of {wanted}, in several places."
                + (f" {skipped[0]}{others}" if skipped else "")
            )


class StreamSummary:
    """What a walk's stream is like, from headers taken all along it."""

    def __init__(self, walk: Walk) -> None:
        self.layouts = Counter[Layout]()  # packets with CSI
        steps_s = []
        for start in range(0, len(walk.packets), max(_SAMPLED_PACKETS, len(walk.packets) // 8)):
            headers = walk.packets.without_csi(slice(start, start + _SAMPLED_PACKETS))
            headers = headers[headers.usable & headers.has_csi]
            steps_s.append(np.diff(headers.time_s))
            for layout, rows in headers.layouts.groups():
                self.layouts[layout] += int(rows.sum())
        if not self.layouts:
            raise NotEnoughDataError(
                f"{walk.name} has no packets with CSI. Check that the radio is connected. "
                + radio_named(walk.info.radio).advice.no_csi
            )
        step_s = np.concatenate(steps_s)
        usual_s = step_s[step_s <= max(0.5, 3 * np.median(step_s))] if len(step_s) else step_s
        self.rate_hz = len(usual_s) / usual_s.sum() if usual_s.sum() else 0.0  # less the gaps


def training_rate_hz(streams: Sequence[StreamSummary]) -> float:
    """Take the walks' own rate, unless it is so fast that a window would see no movement."""
    rate_hz = float(np.median([stream.rate_hz for stream in streams]))
    if rate_hz < _SLOWEST_RATE_HZ:
        raise NotEnoughDataError(
            f"These walks have only {rate_hz:.1f} packets with CSI a second. "
            f"Record with the transmitter sending about {USUAL_RATE_HZ:.0f}."
        )
    return USUAL_RATE_HZ if rate_hz > THINNED_ABOVE * USUAL_RATE_HZ else round(rate_hz, 1)


def why_no_window(
    walk: Walk, rule: WindowRule, fits: Fits, mismatch: Mismatch
) -> MismatchError | NotEnoughDataError:
    layouts = StreamSummary(walk).layouts
    if not any(map(fits, layouts)):
        return mismatch(max(layouts, key=layouts.__getitem__), walk.name)
    return NotEnoughDataError(
        f"{walk.name} never has {rule.packets} packets with CSI in a row, which one window takes. "
        f"Record for longer, at about {rule.rate_hz:.0f} packets a second."
    )


def _summarise(selection: Selection) -> list[StreamSummary]:
    """Skip the walks that have no labels or no CSI, and summarise the rest."""
    any_labels = False

    def summary(walk: Walk) -> StreamSummary:
        nonlocal any_labels
        if not len(walk.labels):
            raise NotEnoughDataError(f"{walk.name} has no labels. {_LABEL_IT}")
        any_labels = True
        return StreamSummary(walk)

    try:
        return [stream for _, stream in selection.each(summary)]
    except NotEnoughDataError:
        if any_labels:
            raise
        raise NotEnoughDataError(f"No walk here has labels. {_LABEL_IT}") from None


def _segments(
    selection: Selection, rule: WindowRule, fits: Fits, mismatch: Mismatch, guard_s: float
) -> list[Segment]:
    def segments_of(walk: Walk) -> list[Segment]:
        if not (found := find_segments(walk, rule, fits, partial(selection.warn, walk))):
            raise why_no_window(walk, rule, fits, mismatch)
        if not (found := labelled(found, guard_s)):
            raise NotEnoughDataError(
                f"{walk.name} has no whole window under one label, {guard_s:g} s from a change of "
                "it. Hold each label for several seconds."
            )
        return found

    return [segment for _, found in selection.each(segments_of) for segment in found]


def _unlike_most(layout: Layout, name: str) -> MismatchError:
    return MismatchError(
        f"The {len(layout.subcarriers):,} tones of {name} do not fit the network that the other "
        "walks are training. Train on it apart."
    )
