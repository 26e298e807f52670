"""Results as charts and tables, so that screens, commands, the report and notebooks agree."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

from sightwalk.core.errors import SightwalkError

_SHORT_CELL, _LONG_WORD = 36, 17  # in characters; a MAC address has 17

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


class _Drawn:
    title: str

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.title}>"

    def _repr_png_(self) -> tuple[bytes, dict[str, bool]] | None:
        """Draw for a notebook, if Qt will load. This is the core's only use of `gui`."""
        try:
            pictures = import_module("sightwalk.gui.plots.pictures")
        except ImportError:
            return None
        return pictures.figures_picture([self]), {"retina": True}


@dataclass(frozen=True, repr=False)
class Chart(_Drawn):
    """Layers on a pair of axes. Axis names carry their units."""

    title: str
    x_name: str
    y_name: str
    layers: Sequence[Line | Points | Band]
    log_x: bool = False
    y_range: tuple[float, float] | None = None


@dataclass(frozen=True, repr=False)
class Heatmap(_Drawn):
    """Values [row, column] under a colour scale. Small ones also show their numbers."""

    title: str
    x_name: str
    y_name: str
    value_name: str
    values: ArrayLike
    rows: Sequence[str]
    columns: Sequence[str]


class Area(NamedTuple):
    """A rectangle on a floor, in metres. x runs to the right, and y up."""

    left_m: float
    right_m: float
    bottom_m: float
    top_m: float


@dataclass(frozen=True)
class Paint:
    """A map's colours, in equal cells [row, column] that fill an area. Row 0 is at the bottom."""

    name: str  # for the legend, with its unit
    area: Area
    values: ArrayLike
    opacity: ArrayLike  # from 1 beside the route to 0 far from it
    not_heard: ArrayLike  # these cells have a style of their own, whatever their value
    scale: tuple[float, float] = (0, 1)  # the values at the ends of the colour scale
    classes: Sequence[tuple[str, Ink]] = ()  # if there are any, each value is the index of one


@dataclass(frozen=True)
class Region:
    """Some of the equal cells [row, column] that fill an area. It may be several patches."""

    name: str
    area: Area
    inside: ArrayLike


MarkerKind = Literal[
    "stop",
    "planned",  # a stop that is not yet taken
    "turn",  # a click on a continuous route
    "note",
    "transmitter",
    "here",  # the technician, or the cursor of Review
    "chosen",  # a place that was clicked
    "estimate",
    "strongest",
    "next",
]


class Marker(NamedTuple):
    kind: MarkerKind
    x_m: float
    y_m: float
    text: str = ""


@dataclass(frozen=True, repr=False)
class Map(_Drawn):
    """A floor from above, with a scale bar. With no picture of its plan, it has a metre grid."""

    title: str
    area: Area  # what to show at first
    picture: tuple[Path, Area] | None = None
    paint: Paint | None = None
    region: Region | None = None
    routes: Sequence[Line] = ()
    markers: Sequence[Marker] = ()


Figure = Chart | Heatmap | Map


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int | float]]

    def cells(self) -> list[list[str]]:
        """Give the heading and the rows as text."""
        body = [[f"{v:.4g}" if isinstance(v, float) else str(v) for v in row] for row in self.rows]
        return [list(self.columns), *body]

    def __repr__(self) -> str:
        cells = self.cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)

    def as_html(self) -> str:
        head, *rows = self.cells()
        body = "".join(_html_row("td", cells) for cells in rows)
        return f'<table width="100%"><thead>{_html_row("th", head)}</thead>{body}</table>'

    _repr_html_ = as_html


class Result:
    """Prints as text, and shows in a notebook as tables and pictures.

    A dataclass that extends it needs `repr=False`.
    """

    def parts(self) -> Sequence[str | Table]:
        """Give its paragraphs, as plain text, and its tables."""
        raise NotImplementedError

    def figures(self) -> Sequence[Figure]:
        return []

    def __str__(self) -> str:
        return "\n".join(map(str, self.parts()))

    def __repr__(self) -> str:
        return "\n".join(map(str, self._shown_parts()))

    def _repr_html_(self) -> str:
        html = [
            part.as_html() if isinstance(part, Table) else f"<p>{escape(part)}</p>"
            for part in self._shown_parts()
        ]
        for figure in self.figures():
            if drawn := figure._repr_png_():
                html.append(image_html(drawn[0], figure.title, 'width="640"'))
        return "\n".join(html)

    def _shown_parts(self) -> list[str | Table]:
        """Add the skipped files and the warnings, which a command prints apart from its result."""
        parts, inputs = self.parts(), getattr(self, "inputs", None)
        return [*parts, *(line for line in (inputs.lines() if inputs else ()) if line not in parts)]


@dataclass(frozen=True)
class Study:
    """One comparison of methods."""

    title: str
    table: Table
    figures: Sequence[Figure]
    notes: Sequence[str] = ()


def picture_suffix(path: Path) -> str:
    if path.suffix.lower() not in {".png", ".svg"}:
        raise SightwalkError(f"Cannot draw to {path}. End its name with .png or .svg.")
    return path.suffix.lower()


def _html_row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(_html_cell(tag, text) for text in cells)}</tr>\n"


def _html_cell(tag: str, text: str) -> str:
    """Keep a short cell with a long word on one line: Qt would break inside a MAC address."""
    unbroken = len(text) <= _SHORT_CELL and any(len(word) >= _LONG_WORD for word in text.split())
    style = ' style="white-space: pre"' if unbroken else ""
    return f"<{tag}{style}>{escape(text)}</{tag}>"


def image_html(png: bytes, description: str, size: str) -> str:
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    return f'<p><img {size} alt="{escape(description)}" src="{source}"></p>'
