"""Draws a report's parts as one page of HTML that needs nothing from outside, or as PDF."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF
from PySide6.QtGui import QPageLayout, QPageSize, QPdfWriter, QTextDocument

from sightwalk.core.charts import Heatmap, Map, Table, image_html
from sightwalk.core.measurements import Labels, Walk
from sightwalk.core.measurements.traces import CsiTrace
from sightwalk.core.report.content import ReportContent
from sightwalk.core.report.parts import Caution, Heading, Part, WalkOverview
from sightwalk.core.storage import written_whole
from sightwalk.gui.plots.canvas import Canvas, as_png, as_svg
from sightwalk.gui.plots.items import label_bars
from sightwalk.gui.plots.pictures import (
    map_height,
    off_screen,
    paper_view,
    start_qt_without_display,
)
from sightwalk.gui.plots.timeline import Timeline
from sightwalk.gui.services.theme import SUNLIGHT
from sightwalk.resources import resource

WIDTH = 680  # of a picture, in CSS pixels: it fits A4 within its margins
_OVERVIEW_ROWS = 1500  # about one for each of the picture's pixels


def write_report(content: ReportContent, output: Path, *, force: bool = False) -> None:
    html, is_pdf = as_html(content.title, content.parts), output.suffix.lower() == ".pdf"
    with written_whole(output, force=force) as draft:
        draft.write_bytes(as_pdf(html) if is_pdf else html.encode(errors="replace"))


def as_html(title: str, parts: Iterable[Part]) -> str:
    start_qt_without_display()
    style = resource("report.css").read_text("utf-8")
    body = "\n".join(map(_element, parts))
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f"<title>{escape(title)}</title>\n<style>\n{style}</style></head>\n"
        f"<body>\n{body}\n</body></html>\n"
    )


def as_pdf(html: str) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    pdf = QPdfWriter(buffer)
    pdf.setCreator("Sightwalk")
    pdf.setResolution(96)  # so that a CSS pixel is what it is in a browser
    pdf.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    pdf.setPageMargins(QMarginsF(13, 13, 13, 13), QPageLayout.Unit.Millimeter)
    document = QTextDocument()
    document.documentLayout().setPaintDevice(pdf)
    document.setPageSize(QSizeF(pdf.width(), pdf.height()))
    document.setHtml(html)
    document.print_(pdf)
    return bytes(buffer.data().data())


def walk_picture(walk: Walk, *, svg: bool = False) -> bytes:
    start_qt_without_display()
    with off_screen(_timeline(WalkOverview(walk, Labels())), WIDTH, _height(walk)) as timeline:
        return (as_svg if svg else as_png)([timeline])


def _element(part: Part) -> str:
    match part:
        case Heading(text, level):
            return f"<h{level}>{escape(text)}</h{level}>"
        case str():
            return f"<p>{escape(part)}</p>"
        case Caution(text):
            return f'<p class="caution">{escape(text)}</p>'
        case Table():
            return part.as_html()
        case WalkOverview(walk):
            return _picture(_timeline(part), _height(walk), f"{walk.name} over time")
        case Map():
            return _picture(paper_view(part), map_height(part, WIDTH), part.title)
        case _:
            return _picture(paper_view(part), 240 if isinstance(part, Heatmap) else 290, part.title)


def _picture(canvas: Canvas, height: int, description: str) -> str:
    with off_screen(canvas, WIDTH, height):
        return image_html(as_png([canvas]), description, f'width="{WIDTH}" height="{height}"')


def _height(walk: Walk) -> int:
    return 440 if len(walk.packets) else 260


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
    timeline.set_guess(overview.is_guess)
    return timeline
