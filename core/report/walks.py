"""The report's section that pictures each walk, with its notes and the verdicts along it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.los.looks import stretches_of
from sightwalk.core.los.stretches import StretchVerdicts
from sightwalk.core.measurements import Labels, Walk
from sightwalk.core.report.air import Air
from sightwalk.core.report.line_of_sight import CheckedModel, Scored
from sightwalk.core.report.parts import Heading, Part, WalkOverview
from sightwalk.core.wording import clock, count, metres

THE_WALKS = "The walks"
MOST_PICTURED_WALKS = 12
_MOST_STRETCHES = 40  # in the table under a walk's picture


def overviews(walks: Sequence[Walk], indicator: CheckedModel | None, air: Air) -> Iterator[Part]:
    if not walks:
        return
    yield Heading(THE_WALKS)
    if len(walks) > MOST_PICTURED_WALKS:
        yield f"The first {MOST_PICTURED_WALKS} of {count(len(walks), 'walk')} are pictured."
    histories = {walk.path: history for walk, history in air.surveys}
    for walk in walks[:MOST_PICTURED_WALKS]:
        scored = indicator.scored(walk) if indicator and len(walk.packets) else None
        yield Heading(walk.name, level=3)
        if scored:
            yield WalkOverview(walk, scored.verdicts, scored.record.is_guess)
        else:
            yield WalkOverview(walk, Labels())
        history = histories.get(walk.path)
        if history and history.interferers and len(history.time_s) > 1:
            yield replace(history.chart(), title=f"Power per device in {walk.name}")
        if walk.notes:
            yield _notes_table(walk)
        if scored and len(scored.looks.margin) and not walk.route.stops():
            yield from _stretches(walk, scored)


def _notes_table(walk: Walk) -> Table:
    """Number the notes as the picture does."""
    distances_m = walk.marks.distance_at([note.time_s for note in walk.notes])
    rows: list[list[str | int]] = [
        [number, clock(note.time_s), "" if np.isnan(at_m) else metres(at_m), note.text]
        for number, (note, at_m) in enumerate(zip(walk.notes, distances_m, strict=True), 1)
    ]
    return Table(["Note", "Time", "Distance", "Text"], rows)


def _stretches(walk: Walk, scored: Scored) -> Iterator[Part]:
    """Stops are listed with the maps instead."""
    stretches = stretches_of(walk)
    yield StretchVerdicts.of(walk, scored.looks, scored.record, stretches[:_MOST_STRETCHES]).table()
    if len(stretches) > _MOST_STRETCHES:
        yield f"Those are the first {_MOST_STRETCHES} of {len(stretches):,} stretches."
