"""What was said during a walk. The recorder and recovery replay the same events alike."""

from dataclasses import dataclass, field
from typing import Any

from sightwalk.core.measurements import Gap, Label, Note, Stream, WalkInfo, info_from_stored

# JSON with an "event" key that names its kind.
Event = dict[str, Any]


@dataclass
class JournalState:
    """The events so far. Presses are kept under their event's number, which an undo names."""

    info: WalkInfo = field(default_factory=WalkInfo)
    pressed: list[tuple[float, Label]] = field(default_factory=list)
    standing: dict[int, tuple[float, Label]] = field(default_factory=dict)
    marks: list[tuple[float, float]] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    open_gaps: dict[Stream, Gap] = field(default_factory=dict)
    route: list[tuple[float, float, float]] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    names_radio: bool = False  # version 1 does not
    ended: bool = False

    def apply(self, number: int, event: Event) -> None:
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
            case {"event": "place", "time_s": time_s, "x_m": x_m, "y_m": y_m}:
                self.route.append((time_s, x_m, y_m))
            case {"event": "note", "time_s": time_s, "text": text}:
                self.notes.append(Note(time_s, text))
            case {"event": "gap", "time_s": time_s, "stream": stream, "cause": cause}:
                self.close_gap(time_s, Stream(stream))
                self.open_gaps[Stream(stream)] = Gap(time_s, time_s, Stream(stream), cause)
            case {"event": "gap over", "time_s": time_s, "stream": stream}:
                self.close_gap(time_s, Stream(stream))
            case {"event": "end"}:
                self.ended = True

    def close_gap(self, time_s: float, stream: Stream) -> None:
        gap = self.open_gaps.pop(stream, None)
        if gap and time_s > gap.start_s:
            self.gaps.append(Gap(gap.start_s, time_s, stream, gap.cause))
