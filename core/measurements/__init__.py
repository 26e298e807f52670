"""The blocks, labels and marks that everything passes, whatever their source."""

# ruff: noqa: F401
# mypy: implicit-reexport

from sightwalk.core.measurements.annotations import (
    Label,
    Labels,
    Marks,
    MarksFrom,
    Note,
    Point,
    Presses,
    Route,
    Stop,
)
from sightwalk.core.measurements.layouts import (
    HT_SUBCARRIERS,
    SUBCARRIER_SPACING_HZ,
    Layout,
    Layouts,
)
from sightwalk.core.measurements.packets import (
    HEADER,
    HEADER_FIELDS,
    Flag,
    Packets,
    PacketSeries,
    blocks_without_csi,
    format_address,
    parse_address,
)
from sightwalk.core.measurements.series import Series, blocks, rows_between
from sightwalk.core.measurements.sweeps import Sweeps, SweepSeries, to_dbm, to_mw
from sightwalk.core.measurements.walk import (
    Gap,
    Identity,
    Stream,
    Unit,
    Walk,
    WalkInfo,
    info_from_stored,
    info_to_attributes,
    info_to_json,
)
