"""What a report is made of, before it is drawn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from sightwalk.core.charts import Figure, Table
from sightwalk.core.measurements import Labels, Walk


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Caution:
    """A paragraph that a reader must not miss."""

    text: str


@dataclass(frozen=True)
class Anchor:
    """Makes the heading or figure after it a place that a link can lead to.

    A second-level heading needs none: its text is its key.
    """

    key: str


class CrossReference(NamedTuple):
    words: str
    key: str


@dataclass(frozen=True)
class Answer:
    """One answer on the opening page."""

    lead: str
    grounds: str  # its figures, and how far they can be trusted
    link: CrossReference


@dataclass(frozen=True)
class WalkOverview:
    """A whole walk on one time axis."""

    walk: Walk
    verdicts: Labels
    is_guess: bool = False  # by the model's track record


@dataclass(frozen=True)
class Attachment:
    """A map or its table, which a hand-over holds beside its report. It is made only then."""

    name: str  # in the user's words, so not yet fit for a file
    ending: str
    content: Figure | Callable[[], bytes]


# A string is a paragraph. Every piece of text is plain, whoever wrote it.
Part = Heading | str | Caution | Anchor | Answer | Table | Figure | WalkOverview


def reworded(part: Part, change: Callable[[str], str]) -> Part:
    """Change the text of a paragraph or of a table's cells."""
    match part:
        case str():
            return change(part)
        case Caution(text):
            return Caution(change(text))
        case Answer(lead, grounds):
            return replace(part, lead=change(lead), grounds=change(grounds))
        case Table(columns):
            return Table(columns, [list(map(change, row)) for row in part.cells()[1:]])
        case _:
            return part
