"""All that a report is written from. Each walk is opened once, and each analysis is run once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sightwalk.core.errors import SightwalkError
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import as_library, library_of
from sightwalk.core.los.card import model_of
from sightwalk.core.los.model import ModelSource, load_model
from sightwalk.core.report.air import Air, survey
from sightwalk.core.report.line_of_sight import CheckedModel
from sightwalk.core.report.path_loss import Fitted, fits_of
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign_file import Plan
from sightwalk.core.walks.catalogue.inputs import Skipped
from sightwalk.core.walks.catalogue.listing import ListedFile, Listing
from sightwalk.core.walks.opening import Selection, open_listed

if TYPE_CHECKING:
    from sightwalk.core.report.maps import MappedFloor


@dataclass(frozen=True)
class Evidence:
    source: Path
    plan: Plan
    listing: Listing
    selection: Selection
    library: Library
    indicator: CheckedModel | None  # None with no CSI
    air: Air
    floors: Sequence["MappedFloor"]
    fits: Sequence[Fitted]

    @property
    def title(self) -> str:
        return self.source.stem if self.source.is_file() else self.plan.site or self.source.name

    @property
    def taken(self) -> list[ListedFile]:
        return [entry for entry in self.listing.entries if not entry.left_out]


def gather(
    source: Path,
    model: ModelSource | None = None,
    library: Library | Path | str | None = None,
    missing: Sequence[Skipped] = (),
) -> Evidence:
    """A campaign whose every walk is excluded still has a report of what was recorded."""
    selection = open_listed(source := source.resolve())
    listing = selection.listing
    if not (listing.recordings or selection.tables):
        raise listing.why_none()
    if problem := next((e.campaign_problem for e in listing.entries if e.campaign_problem), ""):
        raise SightwalkError(problem)
    campaign, indicator = Campaign.of(source), None
    library = library_of(campaign) if library is None else as_library(library)
    if any(e.summary and e.summary.with_csi and not e.left_out for e in listing.entries):
        indicator = CheckedModel.of(load_model(model or model_of(campaign)), source, selection)
    air, floors = survey(library, selection), []
    if any(np.isfinite(walk.route.x_m).any() for walk in selection):
        from sightwalk.core.report.maps import mapped_floors  # brings scipy with it

        floors = mapped_floors(selection, library, indicator, air)
    return Evidence(
        source,
        campaign.plan,
        replace(listing, skipped=[*listing.skipped, *missing]),
        selection,
        library,
        indicator,
        air,
        floors,
        list(fits_of(library, selection, air)),
    )
