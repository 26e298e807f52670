"""What a report is made of, before it is drawn."""

from collections.abc import Callable
from dataclasses import dataclass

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
class WalkOverview:
    """A whole walk on one time axis."""

    walk: Walk
    verdicts: Labels
    is_guess: bool = False  # by the model's track record


@dataclass(frozen=True)
class Attachment:
    """A file that a hand-over holds beside its report. It is made only then."""

    name: str  # in the user's words, so not yet fit for a file
    ending: str
    content: Figure | Callable[[], bytes]


# A string is a paragraph. Every piece of text is plain, whoever wrote it.
Part = Heading | str | Caution | Table | Figure | WalkOverview


def reworded(part: Part, change: Callable[[str], str]) -> Part:
    """Change the text of a paragraph or of a table's cells."""
    match part:
        case str():
            return change(part)
        case Caution(text):
            return Caution(change(text))
        case Table(columns):
            return Table(columns, [list(map(change, row)) for row in part.cells()[1:]])
        case _:
            return part
