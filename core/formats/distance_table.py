"""Tables of received power, or of path loss, against distance."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.file_access import reading
from sightwalk.core.formats.sidecars import LABEL_WORDS
from sightwalk.core.formats.text.cells import Row, is_number
from sightwalk.core.formats.text.columns import (
    DISTANCE,
    METRES,
    POWER,
    Columns,
    Quantity,
    find_columns,
    level_unit,
)
from sightwalk.core.formats.text.tables import TableFile, heading, tables_in
from sightwalk.core.measurements import Label, Unit

_LOSS = Quantity("path_loss_db", ("pathloss", "loss", "pl", "attenuation", "pathgain"), {"db"})
_LABELS = ("los", "losnlos", "lineofsight", "label", "condition")
_YES_OR_NO = {
    **dict.fromkeys(("1", "yes", "y", "true"), Label.LOS),
    **dict.fromkeys(("0", "no", "n", "false"), Label.NLOS),
}
_WIFI_BAND = re.compile(r"(2[.,]4|5|6)(?:[.,]0)?\s*(?:g|ghz)?", re.IGNORECASE)
_MOST_BANDS = 20
_NO_HEADER = Row(0, [DISTANCE.name, POWER.name])
_ROWS_THAT_SHOW_A_FALL = 2000
_FEWEST_ANALYZER_POINTS = 51


@dataclass(frozen=True, eq=False)
class DistanceTable:
    distance_m: NDArray[np.float64]
    power_dbm: NDArray[np.float64]  # a loss is negated; NaN where blank or infinite
    unit: Unit = Unit.DBM
    is_loss: bool = False
    warnings: tuple[str, ...] = ()  # what was assumed
    labels: list[Label] = field(default_factory=list)  # by row, or none
    bands: list[str] = field(default_factory=list)  # by row, or none


def is_distance_table(path: Path) -> bool:
    try:
        return path.is_file() and any(map(distance_columns, tables_in(path)))
    except (FormatError, OSError):
        return False


def distance_columns(table: TableFile) -> Columns | None:
    found = find_columns(table, (DISTANCE, POWER)) or find_columns(table, (DISTANCE, _LOSS))
    if not found and _falls_with_distance(table):
        return Columns(table, _NO_HEADER, (DISTANCE, POWER))
    return found


def read_distance_table(path: Path) -> DistanceTable:
    with reading(path):
        sheets = list(filter(None, map(distance_columns, tables_in(path))))
        if not sheets:
            raise FormatError("it has no header row. Put distance_m,power_dbm above the values.")
        found = _read(sheets[0])
    if len(sheets) > 1:
        first, *others = (repr(columns.table.sheet) for columns in sheets)
        passed = f"Only the sheet {first} was read. Save {', '.join(others)} apart to fit them."
        found = replace(found, warnings=(*found.warnings, passed))
    return found


def _read(columns: Columns) -> DistanceTable:
    _, (length_unit, stated) = columns.located
    distances, levels = columns.numbers().T
    if len(wrong := np.flatnonzero(~((distances >= 0) & (distances < math.inf)))):
        row = next(islice(columns.rows(), int(wrong[0]), None))
        raise row.fault("the distance is missing or negative. Correct or remove the row.")
    is_loss = _LOSS in columns.quantities
    level = level_unit("db" if is_loss else stated, levels)
    power_dbm = level.converted(levels).astype(np.float64)
    if np.isnan(power_dbm).all():
        raise FormatError("it has a header but no powers. Add a row for each reading.")
    if is_loss and np.nanmedian(power_dbm) > 0:  # some write a loss as a gain, below zero
        power_dbm = -power_dbm
    warnings = [level.warning] if level.warning and not is_loss else []
    if columns.header is _NO_HEADER:
        warnings.append("It has no header, so its columns are taken as metres and dBm.")
    elif not length_unit:
        warnings.append("Its distances have no unit in their heading, so they are taken as metres.")
    distance_m = distances * METRES[length_unit or "m"]
    labels, bands = _labels(columns), list(map(_band, _texts(columns, "band")))
    if len(set(bands)) > _MOST_BANDS:
        raise FormatError(
            f"its band column has over {_MOST_BANDS} bands. Rename it, or split the table."
        )
    return DistanceTable(distance_m, power_dbm, level.unit, is_loss, tuple(warnings), labels, bands)


def _texts(columns: Columns, name: str) -> list[str]:
    """Give the cells under one more heading, for the rows that have a distance; or none."""
    if [*map(heading, columns.header.cells)].count(name) != 1:
        return []
    wider = replace(columns, quantities=(DISTANCE, Quantity(name, (name,))))
    return [row.cells[1] for row in wider.rows() if row.cells[0] not in {"", "-"}]


def _labels(columns: Columns) -> list[Label]:
    """A column that holds anything but labels is one of remarks."""
    for name in _LABELS:
        known = {"": Label.UNLABELLED, **LABEL_WORDS, **(_YES_OR_NO if name == "los" else {})}
        words = list(map(heading, _texts(columns, name)))
        if words and known.keys() >= set(words):
            return [known[word] for word in words]
    return []


def _band(cell: str) -> str:
    wifi = _WIFI_BAND.fullmatch(cell)
    return f"{wifi[1].replace(',', '.')} GHz" if wifi else cell


def _falls_with_distance(table: TableFile) -> bool:
    """Tell two bare columns of distance and power from a sweep, which is also two bare columns."""
    if not table.head or any(len(r.cells) > 2 or not is_number(r.cells[0]) for r in table.head):
        return False
    with suppress(FormatError):
        rows = map(table.numbers, islice(table.rows(), _ROWS_THAT_SHOW_A_FALL))
        points = np.array([row for row in rows if len(row) == 2]).reshape(-1, 2)
        distance_m, power_dbm = points[np.isfinite(points).all(axis=1) & (points[:, 0] > 0)].T
        if len(distance_m) < 3 or not 2 * distance_m.min() <= distance_m.max() <= 10_000:
            return False
        steps = np.diff(distance_m)
        is_sweep = len(distance_m) >= _FEWEST_ANALYZER_POINTS and 0 < steps.max() < 2 * steps.min()
        if not is_sweep and -200 < power_dbm.min() < power_dbm.max() < 0:
            return bool(np.corrcoef(np.log(distance_m), power_dbm)[0, 1] < -0.6)
    return False
