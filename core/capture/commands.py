"""What the window asks of the capture process. A Setup is an order too."""

from dataclasses import dataclass
from pathlib import Path

from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Label, MarksFrom, WalkInfo


@dataclass(frozen=True)
class Start:
    path: Path
    info: WalkInfo
    walk: int


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class Press:
    label: Label
    at: float


@dataclass(frozen=True)
class Undo:
    pass


@dataclass(frozen=True)
class Mark:
    distance_m: float
    at: float


@dataclass(frozen=True)
class Unmark:
    since: float


@dataclass(frozen=True)
class SetMarksFrom:
    marks_from: MarksFrom | None


@dataclass(frozen=True)
class Move:
    path: Path


@dataclass(frozen=True)
class Finish:
    pass


Command = Setup | Start | Stop | Press | Undo | Mark | Unmark | SetMarksFrom | Move | Finish
