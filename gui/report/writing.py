"""From a campaign or a walk to one HTML or PDF file."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, QMarginsF, QSizeF
from PySide6.QtGui import QPageLayout, QPageSize, QPdfWriter, QTextDocument

from sightwalk.core.errors import SightwalkError
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import load_library
from sightwalk.core.report import data_quality as recorded
from sightwalk.core.report import interferers as analysed
from sightwalk.core.report.line_of_sight import line_of_sight
from sightwalk.core.report.parts import Part, reworded
from sightwalk.core.report.path_loss import path_loss
from sightwalk.core.storage import check_writable, written_whole
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.catalogue.inputs import Inputs, Skipped
from sightwalk.core.walks.catalogue.listing import Catalogue, Listing
from sightwalk.core.walks.opening import Selection, open_walks, why_none
from sightwalk.gui.plots.pictures import start_qt_without_display
from sightwalk.gui.report.page import as_html
from sightwalk.gui.services.workspace import library_of, model_of

if TYPE_CHECKING:
    from sightwalk.core.los.model import Model


def write_report(
    source: Path,
    path: Path,
    *,
    model: Path | None = None,
    library: Path | None = None,
    missing: Sequence[Skipped] = (),
    force: bool = False,
) -> Inputs:
    """Report on a folder or one walk, by default with the model and library of its campaign.

    `missing` are files of the campaign that are not there, as in a hand-over.
    """
    if path.suffix.lower() not in {".html", ".htm", ".pdf"}:
        raise SightwalkError(f"Cannot write a report as {path}. End its name with .html or .pdf.")
    check_writable(path, force=force)
    source = source.resolve()
    listing = Catalogue(summarised=True).list([source])
    if not listing.recordings:
        raise why_none(listing, [source])
    if problem := next((e.campaign_problem for e in listing.entries if e.campaign_problem), ""):
        raise SightwalkError(problem)
    campaign, selection = Campaign.of(source), _selected(source, listing)
    title = source.stem if source.is_file() else campaign.plan.site or source.name
    has_csi = any(entry.summary and entry.summary.with_csi for entry in listing.recordings)
    parts = _parts(
        title,
        campaign,
        replace(listing, skipped=[*listing.skipped, *missing]),
        selection,
        _load_model(model or model_of(campaign)) if has_csi and selection else None,
        load_library(library) if library else library_of(campaign),
    )
    top = source if source.is_dir() else source.parent
    parts = (reworded(part, lambda text: text.replace(f"{top}{os.sep}", "")) for part in parts)
    start_qt_without_display()
    html = as_html(title, parts)
    content = _as_pdf(html) if path.suffix.lower() == ".pdf" else html.encode(errors="replace")
    with written_whole(path, force=force) as draft:
        draft.write_bytes(content)
    return selection.inputs if selection else Inputs(skipped=tuple(listing.left_out))


def _selected(source: Path, listing: Listing) -> Selection:
    """A campaign whose every walk is excluded still has a report of what was recorded."""
    taken = any(not entry.left_out for entry in listing.entries)
    return open_walks(source, tables=True) if taken else Selection()


def _parts(
    title: str,
    campaign: Campaign,
    listing: Listing,
    selection: Selection,
    model: "Model | None",
    library: Library,
) -> Iterator[Part]:
    yield from recorded.opening(title, listing)
    yield from recorded.set_up(campaign.plan, listing.recordings)
    yield from recorded.quality(listing)
    yield from recorded.balance([entry for entry in listing.entries if not entry.left_out])
    if model:
        yield from line_of_sight(model, selection)
    surveys = analysed.survey(library, selection)
    yield from analysed.interferers(library, surveys)
    yield from path_loss(library, selection, surveys)
    yield from analysed.overviews(model, selection)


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
