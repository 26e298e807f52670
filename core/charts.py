"""Results described for drawing, so that screens, commands and the report draw them alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

# A role that the theme turns into a colour, or the number of a series.
Ink = Literal["los", "nlos", "text", "muted", "warning"] | int


@dataclass(frozen=True)
class Line:
    x: ArrayLike
    y: ArrayLike  # NaN breaks the line
    name: str = ""  # shown in the legend, if any
    ink: Ink = 0
    dashed: bool = False


@dataclass(frozen=True)
class Points:
    x: ArrayLike
    y: ArrayLike
    name: str = ""
    ink: Ink = 0
    upper_limits: bool = False  # each true value lies somewhere under its point


@dataclass(frozen=True)
class Band:
    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    ink: Ink = 0


@dataclass(frozen=True)
class Chart:
    """Layers on a pair of axes. Axis names carry their units."""

    title: str
    x_name: str
    y_name: str
    layers: Sequence[Line | Points | Band]
    log_x: bool = False
    y_range: tuple[float, float] | None = None


@dataclass(frozen=True)
class Heatmap:
    """Values [row, column] under a colour scale. Small ones also show their numbers."""

    title: str
    x_name: str
    y_name: str
    value_name: str
    values: ArrayLike
    rows: Sequence[str]
    columns: Sequence[str]


Figure = Chart | Heatmap


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]

    def cells(self) -> list[list[str]]:
        """Give the heading and the rows as text."""
        body = [[f"{v:.4g}" if isinstance(v, float) else str(v) for v in row] for row in self.rows]
        return [list(self.columns), *body]

    def __str__(self) -> str:
        cells = self.cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


@dataclass(frozen=True)
class Study:
    """One comparison of methods."""

    title: str
    table: Table
    figures: Sequence[Figure]
    notes: Sequence[str] = ()
