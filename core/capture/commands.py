"""What the window asks of the capture process. A Setup or a journal event is a command too."""

from dataclasses import dataclass
from pathlib import Path

from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import MarksFrom, WalkInfo
from sightwalk.core.walks.journal.events import JournalEvent


@dataclass(frozen=True)
class StartWalk:
    path: Path
    info: WalkInfo
    walk: int


@dataclass(frozen=True)
class StopWalk:
    pass


@dataclass(frozen=True)
class SetMarksFrom:
    marks_from: MarksFrom | None


@dataclass(frozen=True)
class Move:
    """Carry the whole walk whose disk has failed to this path, and go on there."""

    path: Path


@dataclass(frozen=True)
class Finish:
    """End any walk, seal it and exit."""


Command = Setup | JournalEvent | StartWalk | StopWalk | SetMarksFrom | Move | Finish
