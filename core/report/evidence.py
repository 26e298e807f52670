"""The analyses that a report's findings, its sections and a hand-over's tables all share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from sightwalk.core.report.air import Air, survey
from sightwalk.core.report.line_of_sight import CheckedModel
from sightwalk.core.report.materials import Materials
from sightwalk.core.report.path_loss import Fitted, fits_of

if TYPE_CHECKING:
    from sightwalk.core.report.maps import MappedFloor


@dataclass(frozen=True)
class Evidence(Materials):
    indicator: CheckedModel | None  # None with no CSI
    air: Air
    floors: Sequence["MappedFloor"]
    fits: Sequence[Fitted]


def gather(materials: Materials) -> Evidence:
    selection, library, model = materials.selection, materials.library, materials.model
    indicator = CheckedModel.of(model, materials.record, selection) if model else None
    air = survey(library, selection)
    floors: list[MappedFloor] = []
    if any(np.isfinite(walk.route.x_m).any() for walk in selection):
        from sightwalk.core.report.maps import mapped_floors  # slow to import

        floors = mapped_floors(selection, library, indicator, air)
    fits = list(fits_of(library, selection, air))
    return Evidence(**vars(materials), indicator=indicator, air=air, floors=floors, fits=fits)
