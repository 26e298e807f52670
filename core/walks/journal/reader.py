"""A journal read where it lies, whether it is whole, damaged, or still growing."""

import json
import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sightwalk.core.measurements import Gap, Identity, Label, Marks, Presses, Route, Stream, Walk
from sightwalk.core.walks.journal.blocks import (
    JournalFile,
    JournalPackets,
    JournalSweeps,
    PacketForm,
    SweepForm,
)
from sightwalk.core.walks.journal.events import JournalState
from sightwalk.core.walks.journal.records import Record, RecordKind, RecordScan
from sightwalk.core.walks.paths import journal_path
from sightwalk.core.walks.walk_file import with_radio_inferred

NOT_STORED = "could not be stored"


class ReplayedJournal(NamedTuple):
    walk: Walk  # which has no id if not one record is intact
    damaged: bool
    journal: JournalFile


def read_journal(walk_path: Path, *, live: bool = False) -> ReplayedJournal:
    """Index every intact record. Unless it is `live`, a journal with no end was cut short."""
    journal = JournalFile(journal_path(walk_path))
    replay, scan = _Replay(journal), RecordScan(journal.file)
    for record, end in scan:
        replay.take(record, end)
    warnings = replay.warnings(scan.damaged_bytes, live=live)
    walk = replay.walk() if replay.state.names_radio else with_radio_inferred(replay.walk())
    walk = replace(walk, info=walk.info.with_warnings(warnings), path=walk_path)
    return ReplayedJournal(walk, scan.damaged_bytes > 0, journal)


class _Replay:
    """Rebuilds a walk from records. Their running counts show exactly what is missing."""

    def __init__(self, journal: JournalFile) -> None:
        self.walk_id = ""
        self.state = JournalState()
        self._packets, self._sweeps = JournalPackets(journal), JournalSweeps(journal)
        self._clock_s = 0.0
        self._expected = [0, 0, 0]  # by RecordKind
        self._lost = [0, 0, 0]
        self._lost_rows: dict[Stream, list[Gap]] = {stream: [] for stream in Stream}
        self._lost_events_s: list[float] = []  # when an event was lost

    def take(self, record: Record, end: int) -> None:
        self.walk_id = self.walk_id or record.walk_id
        if record.walk_id != self.walk_id:  # after a power cut, old bytes of the disk can show
            return
        if list(record.counts) != self._expected:
            if any(map(int.__lt__, record.counts, self._expected)):  # an event's second copy
                return
            self._note_losses(record)
        self._clock_s = record.clock_s
        body = record.body
        if record.kind == RecordKind.PACKETS:
            self._expected[0] += self._packets.add(PacketForm.leading(body), len(body), end)
        elif record.kind == RecordKind.SWEEPS:
            self._expected[1] += self._sweeps.add(SweepForm.leading(body), len(body), end)
        elif record.kind == RecordKind.EVENT:
            self.state.apply(self._expected[2], json.loads(body))
            self._expected[2] += 1

    def _note_losses(self, record: Record) -> None:
        lost = [written - seen for written, seen in zip(record.counts, self._expected, strict=True)]
        for stream, count in zip(Stream, lost, strict=False):
            if count:
                gaps = self._lost_rows[stream]
                joined = gaps and self._clock_s - gaps[-1].end_s < 1
                start_s = gaps.pop().start_s if joined else self._clock_s
                gaps.append(Gap(start_s, record.clock_s, stream, NOT_STORED))
        if lost[RecordKind.EVENT]:
            self._lost_events_s.append(self._clock_s)
        self._lost = [before + now for before, now in zip(self._lost, lost, strict=True)]
        self._expected = list(record.counts)

    def walk(self) -> Walk:
        state = self.state
        for stream in Stream:
            state.close_gap(self._clock_s, stream)
        # A lost event may have been a press or a mark, so neither is trusted until the next.
        lost_s = self._lost_events_s
        changes = [*state.standing.values(), *((at, Label.UNLABELLED) for at in lost_s)]
        marks = state.marks and [*state.marks, *((at, math.nan) for at in lost_s)]
        places = state.places_until(self._clock_s)
        route = places and [*places, *((at, math.nan, math.nan) for at in lost_s)]
        gaps = [*state.gaps, *self._lost_rows[Stream.CSI], *self._lost_rows[Stream.SPECTRUM]]
        return Walk(
            self._clock_s,
            self._packets,
            self._sweeps,
            Presses.from_rows(changes).labels(self._clock_s),
            Presses.from_rows(state.pressed),
            Marks.from_rows(marks),
            tuple(sorted(gaps, key=lambda gap: gap.start_s)),
            state.info,
            route=Route.from_rows(route),
            notes=tuple(sorted(state.notes.values(), key=lambda note: note.time_s)),
            identity=Identity(self.walk_id),
        )

    def warnings(self, damaged_bytes: int, *, live: bool) -> list[str]:
        packets, sweeps, events = self._lost
        warnings = []
        if damaged_bytes:
            warnings.append(f"The journal was damaged: {damaged_bytes:,} bytes were unreadable.")
        if packets or sweeps:
            warnings.append(f"{packets:,} packets and {sweeps:,} sweeps {NOT_STORED}.")
        if events:
            warnings.append("A press or mark may be missing, so labels stop until the next press.")
        if not live and not self.state.ended:
            warnings.append(f"Recording was interrupted, and recovered to {self._clock_s:.1f} s.")
        return warnings
