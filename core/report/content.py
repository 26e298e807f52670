"""The report's sections in their order, and the last of them, which pictures each walk."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sightwalk.core.errors import SightwalkError
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import as_library, library_of
from sightwalk.core.los.card import model_of
from sightwalk.core.los.record.standing import CampaignRecord
from sightwalk.core.measurements import Labels, Walk
from sightwalk.core.report import data_quality
from sightwalk.core.report.interferers import MOST_PICTURED_WALKS, Surveys, interferers, survey
from sightwalk.core.report.line_of_sight import line_of_sight, record_for, with_verdicts
from sightwalk.core.report.parts import Attachment, Heading, Part, WalkOverview, reworded
from sightwalk.core.report.path_loss import path_loss
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.catalogue.inputs import Inputs, Skipped
from sightwalk.core.walks.catalogue.listing import Catalogue
from sightwalk.core.walks.opening import Selection, open_walks
from sightwalk.core.wording import count

if TYPE_CHECKING:
    from sightwalk.core.los.model import Model


class ReportContent(NamedTuple):
    title: str
    parts: list[Part]
    inputs: Inputs
    attachments: list[Attachment]


def report_on(
    source: Path,
    model: "Model | Path | str | None" = None,
    library: Library | Path | str | None = None,
    missing: Sequence[Skipped] = (),
) -> ReportContent:
    source = source.resolve()
    listing = Catalogue(summarised=True).list([source])
    if not listing.recordings:
        raise listing.why_none()
    if problem := next((e.campaign_problem for e in listing.entries if e.campaign_problem), ""):
        raise SightwalkError(problem)
    # A campaign whose every walk is excluded still has a report of what was recorded.
    taken = [entry for entry in listing.entries if not entry.left_out]
    selection = open_walks(source, tables=True) if taken else Selection()
    campaign = Campaign.of(source)
    if selection and any(entry.summary and entry.summary.with_csi for entry in listing.recordings):
        from sightwalk.core.los.model import load_model  # a report of sweeps alone needs no torch

        model = load_model(model or model_of(campaign))
        record = record_for(model, source)
    else:
        model, record = None, CampaignRecord()
    library = library_of(campaign) if library is None else as_library(library)
    surveys = survey(library, selection)
    title = source.stem if source.is_file() else campaign.plan.site or source.name
    with_missing = replace(listing, skipped=[*listing.skipped, *missing])
    on_maps, attachments = _maps(selection, library, model, record, surveys)
    parts = [
        *data_quality.opening(title, with_missing),
        *data_quality.set_up(campaign.plan, listing.recordings),
        *data_quality.quality(with_missing),
        *data_quality.balance(taken),
        *(line_of_sight(model, record, selection) if model else ()),
        *interferers(library, surveys),
        *on_maps,
        *path_loss(library, selection, surveys),
        *_overviews(model, record, selection),
    ]
    top = f"{source if source.is_dir() else source.parent}{os.sep}"
    return ReportContent(
        title,
        [reworded(part, lambda text: text.replace(top, "")) for part in parts],
        selection.inputs if selection else Inputs(skipped=tuple(listing.left_out)),
        attachments,
    )


def _maps(
    selection: Selection,
    library: Library,
    model: "Model | None",
    record: CampaignRecord,
    surveys: Surveys,
) -> tuple[list[Part], list[Attachment]]:
    if not any(np.isfinite(walk.route.x_m).any() for walk in selection):
        return [], []
    from sightwalk.core.report import maps  # brings scipy with it

    floors = maps.mapped_floors(selection, library, model, record, surveys)
    return list(maps.section(floors)), list(maps.attachments(floors))


def _overviews(
    model: "Model | None", record: CampaignRecord, walks: Sequence[Walk]
) -> Iterator[Part]:
    yield Heading("The walks")
    if len(walks) > MOST_PICTURED_WALKS:
        yield f"The first {MOST_PICTURED_WALKS} of {count(len(walks), 'walk')} are pictured."
    for walk in walks[:MOST_PICTURED_WALKS]:
        if model and len(walk.packets):
            yield from with_verdicts(model, record, walk)
        else:
            yield WalkOverview(walk, Labels())
