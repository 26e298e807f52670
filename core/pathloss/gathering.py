"""Readings from walks and tables, as the commands and the screens ask for them."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from sightwalk.core.errors import MismatchError, NotEnoughDataError
from sightwalk.core.formats.distance_table import is_distance_table, read_distance_table
from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import Walk
from sightwalk.core.pathloss.link import link_readings
from sightwalk.core.pathloss.readings import Readings
from sightwalk.core.walks.opening import find_walks, open_walk, walks_under

Warn = Callable[[str], None]


def walk_readings(
    walks: Iterable[Walk],
    library: Library | None = None,
    device: str = "",
    warn: Warn | None = None,
) -> Readings:
    """Read a device's NNLS power if there is a library, or else the link's RSSI."""
    read = link_readings if library is None else _device_reader(library, device)
    parts, lacks = [], []
    for walk in walks:
        if lack := _lack(walk, of_device=library is not None):
            lacks.append(lack)
        else:
            parts.append(read(walk))
    if lacks and not parts:
        raise NotEnoughDataError(lacks[0])
    if warn:
        for lack in lacks:
            warn(f"Left out: {lack}")
    return Readings.join(parts)


def path_readings(
    paths: Sequence[Path], library: Library | None, device: str, warn: Warn
) -> Readings:
    """Read walks, logs and `distance_m,power_dbm` tables, and the folders that hold them."""
    tables: dict[Path, Path] = {}
    walks = []
    for path in paths:
        inside = _files_under(path) if path.is_dir() and library is None else [path]
        found = {table.resolve(): table for table in inside if is_distance_table(table)}
        if found and library is not None:
            raise MismatchError(f"{path} holds no sweeps. Fit a table with no library or device.")
        tables |= found
        if not found or (path.is_dir() and any(walks_under(path))):
            walks.append(path)
    parts = [_table_readings(table, warn) for table in tables.values()]
    if walks:
        parts.append(walk_readings(map(open_walk, find_walks(walks)), library, device, warn))
    return Readings.join(parts)


def _files_under(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [f for f in files if not any(p.startswith(".") for p in f.relative_to(folder).parts)]


def _table_readings(path: Path, warn: Warn) -> Readings:
    table = read_distance_table(path)
    distance_m, power_dbm = table.distance_m, table.power_dbm
    readings = Readings.of(distance_m, power_dbm)
    if unusable := len(distance_m) - len(readings):
        warn(f"Left out of {path}: {unusable} rows with no power, or a distance of zero.")
    return readings


def _device_reader(library: Library, device: str) -> Callable[[Walk], Readings]:
    # The detector takes a while to import, and a fit of RSSI or of a table never needs it.
    from sightwalk.core.interference.detector import detectors_of
    from sightwalk.core.pathloss.device import device_readings

    name, detector_for = library[device].name, detectors_of(library)
    return lambda walk: device_readings(walk, detector_for(walk.sweeps.frequency_hz), name)


def _lack(walk: Walk, *, of_device: bool) -> str:
    name = walk.path or walk.name
    if of_device and not len(walk.sweeps):
        return f"{name} holds no spectrum sweeps. Record with the analyzer connected."
    if not of_device and not len(walk.packets):
        return f"{name} holds no Wi-Fi packets. To fit its sweeps, give a library and a device."
    if not (walk.marks.distance_m > 0).any():
        return (
            f"{name} has no distance marks. Add them in Review, or put {walk.name}.distance.csv "
            "(time_s,distance_m) beside an imported file."
        )
    return ""
