"""Tables of received power at places on a floor. A blank power means that it was not heard."""

from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.file_access import reading
from sightwalk.core.formats.text.columns import (
    METRES,
    POWER,
    Columns,
    Quantity,
    X,
    Y,
    columns_in,
    find_columns,
    level_unit,
)
from sightwalk.core.formats.text.tables import TableFile, heading, tables_in
from sightwalk.core.measurements import Unit

MAX_COORDINATE_M = 1e8  # room for any map projection

_SOURCE = Quantity("transmitter", ("transmitter", "device", "bssid", "ap", "accesspoint"))
_OWN_HEADINGS = {"lowdbm", "losshare"}  # of the maps and the tables of stops that Sightwalk writes
_FAR_UNDER_ZERO_DB = -15  # a judgement


@dataclass(frozen=True, eq=False)
class SurveyTable:
    xy_m: NDArray[np.float64]  # [row, (x, y)]
    power_dbm: NDArray[np.float64]  # NaN where it was not heard
    unit: Unit
    sources: list[str]  # by row, or none
    warnings: tuple[str, ...]  # what was assumed


def is_survey_table(path: Path) -> bool:
    try:
        return path.is_file() and any(map(survey_columns, tables_in(path)))
    except (FormatError, OSError):
        return False


def survey_columns(table: TableFile) -> Columns | None:
    found = find_columns(table, (X, Y, POWER))
    return found if found and _OWN_HEADINGS.isdisjoint(map(heading, found.header.cells)) else None


def read_survey_table(path: Path) -> SurveyTable:
    with reading(path):
        columns = columns_in(path, (X, Y, POWER))
        *length_units, stated = columns.located[1]
        numbers = columns.numbers()
        level = level_unit(stated, numbers[:, 2])
        xy_m, power_dbm = _in_metres(columns, numbers), level.converted(numbers[:, 2])
        sources = _sources(columns)
    # Many tools write 0 for no signal.
    if (power_dbm[np.isfinite(power_dbm) & (numbers[:, 2] != 0)] < _FAR_UNDER_ZERO_DB).all():
        power_dbm[numbers[:, 2] == 0] = np.nan
    warnings = [level.warning] if level.warning else []
    if not all(length_units):
        warnings.append("Its places have no unit in their heading, so they are taken as metres.")
    return SurveyTable(xy_m, power_dbm.astype(np.float64), level.unit, sources, tuple(warnings))


def read_places(path: Path) -> NDArray[np.float64]:
    """Read the x_m and y_m of any table, as [row, (x, y)]."""
    with reading(path):
        columns = columns_in(path, (X, Y))
        return _in_metres(columns, columns.numbers())


def _in_metres(columns: Columns, numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    if not len(numbers):
        raise FormatError("it has a header but no places. Add a row for each.")
    xy_m = numbers[:, :2] * [METRES[unit or "m"] for unit in columns.located[1][:2]]
    if len(wrong := np.flatnonzero(~(np.abs(xy_m) < MAX_COORDINATE_M).all(axis=1))):
        row = next(islice(columns.rows(), int(wrong[0]), None))
        raise row.fault("x or y is missing or impossible. Correct or remove the row.")
    return np.asarray(xy_m)


def _sources(columns: Columns) -> list[str]:
    if not any(map(_SOURCE.match, columns.header.cells)):
        return []
    rows = replace(columns, quantities=(X, Y, POWER, _SOURCE)).rows()
    return [row.cells[3] for row in rows if not {"", "-"}.issuperset(row.cells[:3])]
