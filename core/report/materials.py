"""All that a report is made from, read once. While none of it changes, nor does the report."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from sightwalk.core.errors import SightwalkError
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import as_library, library_of
from sightwalk.core.los.card import model_of
from sightwalk.core.los.model import Model, ModelSource, load_model
from sightwalk.core.los.record.keeping import update_record
from sightwalk.core.los.record.standing import CampaignRecord, record_around
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE, Plan, nearest_plan
from sightwalk.core.walks.catalogue.inputs import Skipped
from sightwalk.core.walks.catalogue.listing import ListedFile, Listing
from sightwalk.core.walks.floor_plans import plans_around
from sightwalk.core.walks.opening import Selection, open_listed


@dataclass(frozen=True)
class Materials:
    source: Path
    plan: Plan
    listing: Listing
    selection: Selection
    library: Library
    model: Model | None  # None with no CSI
    record: CampaignRecord
    today: str  # in UTC

    @property
    def title(self) -> str:
        return self.source.stem if self.source.is_file() else self.plan.site or self.source.name

    @property
    def taken(self) -> list[ListedFile]:
        return [entry for entry in self.listing.entries if not entry.left_out]

    def key_parts(self) -> object:
        """Add what the analyses look up beside a walk: its campaign's channel and floor plans."""
        paths = {entry.path.parent: entry.path for entry in self.taken}.values()
        floors = [plan for path in paths for plan in plans_around(path).values()]
        pictures = [picture_bytes(plan.picture) for plan in floors if plan.picture]
        record = self.model and self.record.of_model(self.model.card), self.record.problem
        return vars(self) | {"record": record}, [*map(nearest_plan, paths)], floors, pictures


def read_materials(
    source: Path,
    model: ModelSource | None = None,
    library: Library | Path | str | None = None,
    missing: Sequence[Skipped] = (),
) -> Materials:
    """A campaign whose every walk is excluded still has a report of what was recorded."""
    selection = open_listed(source := source.resolve())
    listing = selection.listing
    if not (listing.recordings or selection.tables):
        raise listing.why_none()
    if problem := next((e.campaign_problem for e in listing.entries if e.campaign_problem), ""):
        raise SightwalkError(problem)
    campaign = Campaign.of(source)
    has_csi = any(e.summary and e.summary.with_csi and not e.left_out for e in listing.entries)
    loaded = load_model(model or model_of(campaign)) if has_csi else None
    return Materials(
        source,
        campaign.plan,
        replace(listing, skipped=[*listing.skipped, *missing]),
        selection,
        library_of(campaign) if library is None else as_library(library),
        loaded,
        _record_for(loaded, source, selection) if loaded else CampaignRecord(),
        datetime.now(UTC).date().isoformat(),
    )


def picture_bytes(plan_picture: Path) -> bytes:
    """A map whose plan cannot be read is drawn on a grid."""
    with suppress(OSError):
        return plan_picture.read_bytes()
    return b""


def _record_for(model: Model, source: Path, selection: Selection) -> CampaignRecord:
    """A whole campaign's new walks are scored for its report, which leaves the folder as it is."""
    if (source / CAMPAIGN_FILE).is_file():
        with suppress(SightwalkError):  # a damaged record, which shows in `problem`
            return update_record(source, model, keep=False, opened=selection)
    return record_around(source)
