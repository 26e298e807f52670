"""Tables of received power against distance, for a path-loss fit."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.naming import reading
from sightwalk.core.formats.tables import Row, Table

_COLUMNS = ("distance_m", "power_dbm")


def is_distance_table(path: Path) -> bool:
    try:
        return path.is_file() and Table(path).find_header(*_COLUMNS) is not None
    except (FormatError, OSError):
        return False


def read_distance_table(path: Path) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give the distances and the powers. A power that is blank or infinite is NaN."""
    with reading(path):
        table = Table(path)
        points = [_point(table, row) for row in table.columns(*_COLUMNS)]
        if all(math.isnan(power_dbm) for _, power_dbm in points):
            raise FormatError("it has a header but no powers. Add a row for each reading.")
    distance_m, power_dbm = np.array(points).T
    return distance_m, power_dbm


def _point(table: Table, row: Row) -> tuple[float, float]:
    distance_m, power_dbm = table.numbers(row)
    if not 0 <= distance_m < math.inf:
        raise row.fault("the distance is missing or negative. Correct or remove the row.")
    return distance_m, power_dbm if math.isfinite(power_dbm) else math.nan
