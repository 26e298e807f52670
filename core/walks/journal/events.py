"""What happens during a walk besides its measurements: as values, and as the journal stores them.

An event's time is on its sender's clock. The journal stores seconds from the start of the walk.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from sightwalk.core.measurements import Gap, Label, Note, Stream, WalkInfo, info_from_stored
from sightwalk.core.walks.floor_plans import scale_change


@dataclass(frozen=True)
class Press:
    at: float
    label: Label


@dataclass(frozen=True)
class UndoPress:
    """Lets the label before the last press run on. The walk's `presses` keeps that press."""


@dataclass(frozen=True)
class Mark:
    at: float
    distance_m: float  # NaN makes the distance unknown from here


@dataclass(frozen=True)
class Unmark:
    at: float  # the marks from this time on are taken back


@dataclass(frozen=True)
class Place:
    at: float
    x_m: float  # NaN makes the place unknown from here
    y_m: float
    dwell_s: float = 0.0  # if the walk is cut short before the next place, this one held so long


@dataclass(frozen=True)
class Unplace:
    at: float  # the places from this time on are taken back


@dataclass(frozen=True)
class OnFloor:
    """Names the plan of the walk's places. A new width corrects the scale of those so far."""

    name: str
    width_m: float | None  # of its picture


@dataclass(frozen=True)
class UndoNote:
    """Takes back the note that was added last."""


@dataclass(frozen=True)
class GapEdge:
    """A gap lasts until an edge with no cause, another gap, or the end of the walk."""

    at: float
    stream: Stream
    cause: str | None


JournalEvent = (
    Press | UndoPress | Mark | Unmark | Place | Unplace | OnFloor | Note | UndoNote | GapEdge
)
StoredEvent = dict[str, Any]  # JSON, with an "event" key that names its kind


@dataclass
class JournalState:
    """The events so far. Recording and recovery apply the same stored events, and so agree."""

    info: WalkInfo = field(default_factory=WalkInfo)
    pressed: list[tuple[float, Label]] = field(default_factory=list)
    # The presses that were not undone, by their event's number, which an undo names.
    standing: dict[int, tuple[float, Label]] = field(default_factory=dict)
    marks: list[tuple[float, float]] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    open_gaps: dict[Stream, Gap] = field(default_factory=dict)
    route: list[tuple[float, float, float]] = field(default_factory=list)
    dwell_s: float = 0.0  # at the last place
    notes: dict[int, Note] = field(default_factory=dict)  # by their event's number
    names_radio: bool = False  # version 1 does not
    ended: bool = False

    def stored_form(self, event: JournalEvent) -> StoredEvent | None:
        """Give None for an event that would change nothing."""
        match event:
            case Press(at, label):
                return {"event": "press", "los": int(label), "time_s": at}
            case UndoPress() if self.standing:
                return {"event": "undo", "press": next(reversed(self.standing))}
            case Mark(at, distance_m):
                distance_m = float(distance_m) if math.isfinite(distance_m) else math.nan
                return {"event": "mark", "distance_m": distance_m, "time_s": at}
            case Unmark(at):
                return {"event": "unmark", "time_s": at}
            case GapEdge(at, stream, cause) if cause:
                return {"event": "gap", "stream": stream, "cause": cause, "time_s": at}
            case GapEdge(at, stream) if stream in self.open_gaps:
                return {"event": "gap over", "stream": stream, "time_s": at}
        return self._stored_place_or_note(event)

    def _stored_place_or_note(self, event: JournalEvent) -> StoredEvent | None:
        match event:
            case Place(at, x_m, y_m, dwell_s):
                if not (math.isfinite(x_m) and math.isfinite(y_m)):
                    x_m = y_m = math.nan
                place = {"x_m": float(x_m), "y_m": float(y_m), "dwell_s": dwell_s}
                return {"event": "place", **place, "time_s": at}
            case Unplace(at):
                return {"event": "unplace", "time_s": at}
            case OnFloor(name, width_m):
                return {"event": "floor", "name": name, "width_m": width_m}
            case UndoNote() if self.notes:
                return {"event": "unnote", "note": next(reversed(self.notes))}
            case Note(at, text):
                return {"event": "note", "text": text, "time_s": at}
        return None

    def apply(self, number: int, event: StoredEvent) -> None:
        match event:
            case {"event": "info", "info": attributes}:
                self.info, self.names_radio = info_from_stored(attributes), "radio" in attributes
            case {"event": "press", "time_s": time_s, "los": los}:
                self.standing[number] = time_s, Label(los)
                self.pressed.append(self.standing[number])
            case {"event": "undo", "press": press}:
                self.standing.pop(press, None)
            case {"event": "mark", "time_s": time_s, "distance_m": distance_m}:
                self.marks.append((time_s, distance_m))
            case {"event": "unmark", "time_s": time_s}:
                self.marks = [mark for mark in self.marks if mark[0] < time_s]
            case {"event": "gap", "time_s": time_s, "stream": stream, "cause": cause}:
                self.close_gap(time_s, Stream(stream))
                self.open_gaps[Stream(stream)] = Gap(time_s, time_s, Stream(stream), cause)
            case {"event": "gap over", "time_s": time_s, "stream": stream}:
                self.close_gap(time_s, Stream(stream))
            case {"event": "end"}:
                self.ended = True
            case _:
                self._apply_place_or_note(number, event)

    def _apply_place_or_note(self, number: int, event: StoredEvent) -> None:
        match event:
            case {"event": "place", "time_s": time_s, "x_m": x_m, "y_m": y_m}:
                self.route.append((time_s, x_m, y_m))
                self.dwell_s = event.get("dwell_s", 0.0)
            case {"event": "unplace", "time_s": time_s}:
                self.route, self.dwell_s = [row for row in self.route if row[0] < time_s], 0.0
            case {"event": "floor", "name": name, "width_m": width_m}:
                factor = scale_change(self.info.floor_width_m, width_m)
                self.route = [(at, x_m * factor, y_m * factor) for at, x_m, y_m in self.route]
                self.info = replace(self.info, floor=name, floor_width_m=width_m)
            case {"event": "note", "time_s": time_s, "text": text}:
                self.notes[number] = Note(time_s, text)
            case {"event": "unnote", "note": note}:
                self.notes.pop(note, None)

    def places_until(self, end_s: float) -> list[tuple[float, float, float]]:
        """Give the route, with the end of a dwell that the walk ended in."""
        if not self.dwell_s:
            return self.route
        start_s, x_m, y_m = self.route[-1]
        return [*self.route, (min(start_s + self.dwell_s, end_s), x_m, y_m)]

    def close_gap(self, time_s: float, stream: Stream) -> None:
        gap = self.open_gaps.pop(stream, None)
        if gap and time_s > gap.start_s:
            self.gaps.append(Gap(gap.start_s, time_s, stream, gap.cause))
