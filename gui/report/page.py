"""Draws a report's parts as one page of HTML that needs nothing from outside."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape

from sightwalk.core.charts import Heatmap, Table
from sightwalk.core.measurements.traces import CsiTrace
from sightwalk.core.report.parts import Caution, Heading, Part, WalkOverview
from sightwalk.gui.plots.canvas import Canvas
from sightwalk.gui.plots.items import label_bars
from sightwalk.gui.plots.pictures import as_png, off_screen, paper_view
from sightwalk.gui.plots.timeline import Timeline
from sightwalk.gui.services.theme import SUNLIGHT
from sightwalk.resources import resource

WIDTH = 680  # of a picture, in CSS pixels: it fits A4 within its margins
_OVERVIEW_ROWS = 1500
_SHORT_CELL, _LONG_WORD = 36, 17  # in characters


def as_html(title: str, parts: Iterable[Part]) -> str:
    style = resource("report.css").read_text("utf-8")
    body = "\n".join(map(_element, parts))
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f"<title>{escape(title)}</title>\n<style>\n{style}</style></head>\n"
        f"<body>\n{body}\n</body></html>\n"
    )


def _element(part: Part) -> str:
    match part:
        case Heading(text, level):
            return f"<h{level}>{escape(text)}</h{level}>"
        case str():
            return f"<p>{escape(part)}</p>"
        case Caution(text):
            return f'<p class="caution">{escape(text)}</p>'
        case Table():
            head, *rows = part.cells()
            body = "".join(_row("td", cells) for cells in rows)
            return f'<table width="100%"><thead>{_row("th", head)}</thead>{body}</table>'
        case WalkOverview(walk):
            height = 440 if len(walk.packets) else 260
            return _picture(_timeline(part), height, f"{walk.name} over time")
        case _:
            return _picture(paper_view(part), 240 if isinstance(part, Heatmap) else 290, part.title)


def _row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(_cell(tag, text) for text in cells)}</tr>\n"


def _cell(tag: str, text: str) -> str:
    """Keep a short cell with a long word on one line: Qt would break inside a MAC address."""
    unbroken = len(text) <= _SHORT_CELL and any(len(word) >= _LONG_WORD for word in text.split())
    style = ' style="white-space: pre"' if unbroken else ""
    return f"<{tag}{style}>{escape(text)}</{tag}>"


def _picture(canvas: Canvas, height: int, description: str) -> str:
    with off_screen(canvas, WIDTH, height):
        data = b64encode(as_png([canvas])).decode()
    size = f'width="{WIDTH}" height="{height}"'
    return f'<p><img {size} alt="{escape(description)}" src="data:image/png;base64,{data}"></p>'


def _timeline(overview: WalkOverview) -> Timeline:
    walk = overview.walk
    timeline = Timeline(f"Time in {walk.name} (s)", SUNLIGHT)
    timeline.set_view(0, walk.duration_s or 1)
    packets = walk.packets[:: 1 + len(walk.packets) // _OVERVIEW_ROWS]
    sweeps = walk.sweeps[:: 1 + len(walk.sweeps) // _OVERVIEW_ROWS]
    timeline.show_csi(CsiTrace.of(packets), walk.info.rssi_unit)
    timeline.show_sweeps(sweeps, walk.info.spectrum_unit)
    timeline.show_labels(walk.labels, walk.gaps)
    timeline.show_verdicts(label_bars(overview.verdicts))
    return timeline
