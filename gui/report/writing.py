"""From a campaign or a walk to one HTML or PDF file."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF
from PySide6.QtGui import QPageLayout, QPageSize, QPdfWriter, QTextDocument

from sightwalk.core.errors import SightwalkError
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import load_library
from sightwalk.core.storage import check_writable, written_whole
from sightwalk.core.walks.campaign import Campaign, Entry
from sightwalk.core.walks.opening import find_walks, open_walk
from sightwalk.gui.plots.pictures import start_qt_without_display
from sightwalk.gui.report import analysed, recorded
from sightwalk.gui.report.line_of_sight import line_of_sight
from sightwalk.gui.report.page import as_html
from sightwalk.gui.report.parts import Part
from sightwalk.gui.report.path_loss import path_loss
from sightwalk.gui.workspace import library_of, model_of

if TYPE_CHECKING:
    from sightwalk.core.los.model import Model


def write_report(
    source: Path,
    path: Path,
    *,
    model: Path | None = None,
    library: Path | None = None,
    force: bool = False,
) -> None:
    """Report on a folder or one walk, by default with the model and library of its campaign."""
    if path.suffix.lower() not in {".html", ".htm", ".pdf"}:
        raise SightwalkError(f"Cannot write a report as {path}. End its name with .html or .pdf.")
    check_writable(path, force=force)
    paths = find_walks([source])
    if not source.is_dir():
        open_walk(source)  # a report of one walk that cannot be read would say nothing
    campaign = Campaign(source if source.is_dir() else source.parent)
    if campaign.problem:
        raise SightwalkError(campaign.problem)
    entries = [campaign.entry(each) for each in paths]
    title = campaign.name if source.is_dir() else entries[0].name
    has_csi = any(entry.summary and entry.summary.with_csi for entry in entries)
    parts = _parts(
        title,
        campaign,
        entries,
        _load_model(model or model_of(campaign)) if has_csi else None,
        load_library(library) if library else library_of(campaign),
    )
    start_qt_without_display()
    html = as_html(title, parts)
    content = _as_pdf(html) if path.suffix.lower() == ".pdf" else html.encode(errors="replace")
    with written_whole(path, force=force) as draft:
        draft.write_bytes(content)


def _parts(
    title: str, campaign: Campaign, entries: list[Entry], model: "Model | None", library: Library
) -> Iterator[Part]:
    yield from recorded.opening(title, entries)
    yield from recorded.set_up(campaign.plan, entries)
    yield from recorded.quality(entries)
    yield from recorded.balance(entries)
    walks = [open_walk(entry.path) for entry in entries if entry.summary and not entry.excluded]
    if model:
        yield from line_of_sight(model, walks)
    surveys = analysed.survey(library, walks)
    yield from analysed.interferers(surveys)
    yield from path_loss(library, walks, surveys)
    yield from analysed.overviews(model, walks)


def _load_model(path: Path) -> "Model":
    from sightwalk.core.los.model import load_model  # a report of sweeps alone needs no torch

    return load_model(path)


def _as_pdf(html: str) -> bytes:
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
