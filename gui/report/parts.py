"""What a report is made of, before it is drawn."""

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
class Overview:
    """A whole walk on one time axis."""

    walk: Walk
    verdicts: Labels


# A string is a paragraph. Every piece of text is plain, whoever wrote it.
Part = Heading | str | Caution | Table | Figure | Overview
