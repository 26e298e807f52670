"""Readings from the selected walks and tables, each with what it is a reading of."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import (
    FormatError,
    MismatchError,
    NotEnoughDataError,
    SightwalkError,
    explain,
)
from sightwalk.core.formats.distance_table import DistanceTable, read_distance_table
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import as_library
from sightwalk.core.interference.signature import once_per_range
from sightwalk.core.interference.windows import sweeps_of
from sightwalk.core.measurements import Label, Stream, Walk
from sightwalk.core.pathloss.estimation import MIN_SPAN
from sightwalk.core.pathloss.law import design
from sightwalk.core.pathloss.link import link_readings
from sightwalk.core.pathloss.readings import TABLE, Conditions, Origin, Readings, analyzer_of
from sightwalk.core.walks.opening import Selection, WalkSources, open_walks
from sightwalk.core.wording import LINK, count

_FAR_UNDER_ZERO_DB = -15  # a judgement
NO_MARKS = (
    "It has no distance marks. Add them in Review, or put NAME.distance.csv (time_s,distance_m) "
    "beside an imported file."
)


def walk_readings(
    sources: WalkSources, library: Library | str | Path | None = None, device: str = ""
) -> Readings:
    """Read a device's NNLS power if there is a library, or else the link's RSSI and any tables."""
    if device and library is None:
        raise SightwalkError(f"Give the library that holds {device}, to measure its power by.")
    if library is not None and not device:
        raise SightwalkError("Name the device to fit, or give no library for the link's RSSI.")
    library = None if library is None else as_library(library)
    selection = open_walks(sources, tables=True)
    if library is None:
        parts = _each_table(selection, _table_readings)
        parts += [readings for _, readings in selection.each(_link_readings)]
    else:
        name = library[device].name
        _each_table(selection, _refuse_table)
        parts = _device_parts(selection, library, name)
    return replace(Readings.join(parts), inputs=selection.inputs)


def not_heard(device: str) -> str:
    return f"{device} is not heard in it at any marked distance."


def _link_readings(walk: Walk) -> Readings:
    if not len(walk.packets):
        raise NotEnoughDataError(
            "It holds no Wi-Fi packets. To fit its sweeps, give a library and a device."
        )
    readings = link_readings(walk)  # first, since no marks would mend a radio with no RSSI
    _check_marks(walk, "")
    if not len(readings):
        raise NotEnoughDataError("The transmitter is not heard in it at any marked distance.")
    return _described(readings, walk, Stream.CSI, Conditions(LINK, receiver=walk.info.radio))


def _device_parts(selection: Selection, library: Library, name: str) -> list[Readings]:
    # The detector takes a while to import, and a fit of RSSI or of a table never needs it.
    from sightwalk.core.interference.detector import Detector
    from sightwalk.core.pathloss.device import device_readings, is_heard

    detector_for = once_per_range(lambda frequency_hz: Detector(library, frequency_hz))

    def read(walk: Walk) -> Readings:
        detector = detector_for(walk.sweeps.frequency_hz)
        readings = device_readings(walk, detector, name)
        if not is_heard(walk, detector, name, readings):
            raise NotEnoughDataError(not_heard(name))
        receiver = analyzer_of(_instrument(walk, Stream.SPECTRUM))
        return _described(readings, walk, Stream.SPECTRUM, Conditions(name, receiver=receiver))

    def about_the_device(walk: Walk) -> Readings | None:
        sweeps_of(walk)
        _check_marks(walk, name)
        return None if _presumably_of_link(walk) else read(walk)

    parts = [readings for _, readings in selection.each(about_the_device) if readings is not None]

    def as_last_resort(walk: Walk) -> Readings | None:
        if not _presumably_of_link(walk):
            return None
        if parts:
            raise MismatchError(
                "It has CSI, so its marks are taken to be from the link's transmitter. If they are "
                f"from {name}, say so in Review."
            )
        selection.warn(walk, f"Its marks are assumed to be from {name}. Say in Review if they are.")
        return read(walk)

    return parts + [found for _, found in selection.each(as_last_resort) if found is not None]


def _presumably_of_link(walk: Walk) -> bool:
    return walk.info.marks_from is None and len(walk.packets) > 0


def _check_marks(walk: Walk, device: str) -> None:
    if not (walk.marks.distance_m > 0).any():
        lost = (warning for warning in walk.info.warnings if "marks" in warning)
        raise NotEnoughDataError(" ".join([*lost, NO_MARKS]))
    stated = walk.info.marks_from
    if stated and stated.device.casefold().split() != device.casefold().split():
        raise MismatchError(f"Its marks are measured from {stated}. If not, correct it in Review.")


def _described(readings: Readings, walk: Walk, stream: Stream, known: Conditions) -> Readings:
    known = replace(known, site=walk.info.site.strip())
    folder = walk.path.absolute().parent if walk.path and not known.site else None
    origins = (
        Origin(origin.conditions.completed_by(known), walk.path, folder, _instrument(walk, stream))
        for origin in readings.origins
    )
    return replace(readings, origins=tuple(origins))


def _instrument(walk: Walk, stream: Stream) -> str:
    return str(walk.info.instruments.get(stream, {}).get("instrument", ""))


def _each_table(
    selection: Selection, read: Callable[[Selection, Path], Readings]
) -> list[Readings]:
    """Skip a table that `read` refuses. If that leaves nothing, raise the first refusal."""
    parts, refusals = [], []
    for path in selection.tables:
        try:
            parts.append(read(selection, path))
        except (SightwalkError, OSError) as error:
            refusals.append(error)
            selection.skip(path, explain(error))
    if refusals and not selection.inputs.used:
        raise refusals[0]
    return parts


def _refuse_table(selection: Selection, path: Path) -> Readings:
    raise MismatchError(f"{path} holds no sweeps. Fit a table with no library or device.")


def _table_readings(selection: Selection, path: Path) -> Readings:
    table = read_distance_table(path)
    power_dbm, label = _without_placeholders(table), table.labels or Label.UNLABELLED
    bands, parts = np.array(table.bands or [""]), []
    for band in dict.fromkeys(bands.tolist()):
        own = Readings.of(table.distance_m, np.where(bands == band, power_dbm, np.nan), label=label)
        origin = Origin(Conditions(TABLE, band=band, unit=table.unit), path, path.absolute())
        parts.append(replace(own, origins=(origin,)))
    readings = Readings.join(parts)
    if not len(readings):
        raise NotEnoughDataError(f"{path} has no row with a power and a distance above zero.")
    if all(_rises(part) for part in parts if len(part)):
        cause = (
            "loss falls with distance. If the column is received power, head it power_dbm."
            if table.is_loss
            else "power rises with distance. If the column is loss, head it loss_db; if it is "
            "power, check its sign."
        )
        raise FormatError(f"In {path}, {cause}")
    for warning in table.warnings:
        selection.warn(path, warning)
    if unusable := len(table.distance_m) - len(readings):
        selection.warn(path, f"Left out {count(unusable, 'row')} with no power, or no distance.")
    return readings


def _without_placeholders(table: DistanceTable) -> NDArray[np.float64]:
    """Many tools write 0 for no signal. A real 0 is the nearest reading, or has others near it."""
    zero = (table.power_dbm == 0) & (table.distance_m > table.distance_m.min())
    heard = table.power_dbm[np.isfinite(table.power_dbm) & (table.power_dbm != 0)]
    return np.where(zero & (heard < _FAR_UNDER_ZERO_DB).all(), np.nan, table.power_dbm)


def _rises(readings: Readings) -> bool:
    """Over a short span, shadowing alone may tilt the line either way."""
    if readings.distance_m.max() < MIN_SPAN * readings.distance_m.min():
        return False
    return bool(np.linalg.lstsq(design(readings.distance_m), readings.power_dbm)[0][1] < -1e-6)
