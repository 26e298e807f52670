"""Turning arrays that anyone may have made into measurements, or saying what is wrong."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays.npz import SavedArray
from sightwalk.core.measurements import (
    HT_SUBCARRIERS,
    Label,
    Labels,
    Layout,
    Marks,
    Packets,
    PacketSeries,
    Presses,
    SweepSeries,
    parse_address,
)
from sightwalk.core.measurements.channels import wifi_mhz
from sightwalk.core.measurements.layouts import UNKNOWN
from sightwalk.core.measurements.limits import (
    MAX_ANTENNAS,
    MAX_BINS,
    MAX_LEVELS,
    MAX_PACKETS,
    MAX_TONES,
    check_limit,
    check_times,
)
from sightwalk.core.measurements.spool import Spool, SpooledSweeps, spooled_packets

NO_SWEEPS = "it holds no sweeps. Record some, and save it again."
# Far beyond any receiver. A number outside is something else that was read as a level.
_LEVEL_RANGE_DBM = (-300, 100)
_RADIO_MHZ = 300, 65_535  # the most is what a walk can store
_SPACING_HZ = 1e3, 1e7  # far beyond Wi-Fi's, on both sides
_MARK_STEP_S = 0.1


def checked_array(
    arrays: Mapping[str, SavedArray | NDArray[Any]],
    name: str,
    dtype: DTypeLike,
    axes: tuple[str | int, ...],
) -> NDArray[Any]:
    """Convert without changing a whole number. An axis is a size, or a name if any size will do."""
    wanted = f"[{', '.join(map(str, axes))}]"
    if name not in arrays:
        raise FormatError(f"it has no {name} array. Add one of shape {wanted}.")
    values = saved.whole() if isinstance(saved := arrays[name], SavedArray) else saved
    sizes = [axis for axis in axes if isinstance(axis, int)]
    long_axes = [size for size in sizes if size != 1]
    # A list of numbers may come as a row, as a column, or flat.
    is_vector = len(long_axes) <= 1 and [n for n in values.shape if n != 1] == long_axes
    if len(sizes) == len(axes) and (is_vector or (not values.size and 0 in sizes)):
        values = values.reshape(sizes)
    fits = values.ndim == len(axes) and all(
        isinstance(axis, str) or axis == size for axis, size in zip(axes, values.shape, strict=True)
    )
    if not fits or values.dtype.kind not in "biuf":
        raise FormatError(
            f"{name} is {values.dtype.name} {list(values.shape)}. "
            f"Save it as {np.dtype(dtype).name} {wanted}."
        )
    with np.errstate(invalid="ignore", over="ignore"):
        converted = np.asarray(values, dtype, order="C")
        if converted.dtype.kind != "f" and converted is not values and (converted != values).any():
            raise FormatError(f"{name} does not fit {converted.dtype.name}. Scale and round it.")
    return converted


def checked_packets(blocks: Iterable[Packets]) -> PacketSeries:
    """Join blocks of one shape, with their tones in order."""

    def checked() -> Iterator[Packets]:
        count = 0
        for block in blocks:
            check_limit(count := count + len(block), MAX_PACKETS, "packets")
            yield _checked_block(block)

    packets = spooled_packets(checked())
    check_times(packets.times())
    return packets


def _checked_block(packets: Packets) -> Packets:
    tones, rx, streams = packets.largest_shape
    check_limit(tones, MAX_TONES, "tones")
    check_limit(max(rx, streams), MAX_ANTENNAS, "antennas")
    shape = packets.shape
    if layouts := packets.stated_layouts:
        sizes = np.array([*(len(each.subcarriers) for each in layouts.table), 0])
        listed = (layouts.index >= UNKNOWN) & (layouts.index < len(layouts.table))
        known = listed & (sizes[np.where(listed, layouts.index, UNKNOWN)] == shape[:, 0])
    else:
        known = np.isin(shape[:, 0], [0, tones, *HT_SUBCARRIERS])
    known &= shape.any(axis=1) == shape.all(axis=1)
    if not known.all() or (shape > packets.largest_shape).any():
        raise FormatError("the shapes of its packets do not fit its CSI. Correct them.")
    if len(np.unique(packets.subcarriers)) < tones:
        raise FormatError("two of its subcarriers have the same number. Number each once.")
    if (packets.header["transmitter"] >> 48).any():
        raise FormatError("a transmitter is not a MAC address. Correct it.")
    heard = np.isfinite(packets.rssi_dbm)
    packets = replace(packets, rssi_dbm=np.where(heard, packets.rssi_dbm, np.float32(np.nan)))
    order = np.argsort(packets.subcarriers)
    if layouts or (order == np.arange(tones)).all():
        return packets
    return replace(packets, iq=packets.iq[:, order], subcarriers=packets.subcarriers[order])


def checked_layout(layout: Layout) -> Layout:
    """Refuse tones that no radio could have."""
    numbers = np.array(layout.subcarriers)
    check_limit(len(numbers), MAX_TONES, "tones")
    rising = len(numbers) and (np.diff(numbers) > 0).all() and np.abs(numbers).max() < 2**15
    placed = _SPACING_HZ[0] <= layout.spacing_hz <= _SPACING_HZ[1] and 0 <= layout.centre_hz < 1e12
    if not (rising and placed and set(layout.unmeasured) <= set(layout.subcarriers)):
        raise FormatError(
            "a layout's subcarriers do not rise, its unmeasured ones are not among them, or its "
            "spacing or centre is wrong. Export it again."
        )
    return layout


def spooled_levels(blocks: Iterable[ArrayLike], bins: int) -> Spool:
    """Gather blocks of [sweep, bin] at four bytes a level."""
    levels = Spool(np.float32, (bins,))
    for block in blocks:
        with np.errstate(over="ignore"):
            levels.add(np.asarray(block, np.float32))
        check_limit(len(levels) * bins, MAX_LEVELS, "levels")
    return levels


def checked_sweeps(
    time_s: NDArray[np.float64], frequency_hz: ArrayLike, blocks: Iterable[NDArray[Any]]
) -> SweepSeries:
    """Refuse what cannot be sweeps, and turn infinite levels into holes."""
    frequency_hz = np.asarray(frequency_hz, np.float64)
    check_times(time_s)
    check_limit(len(frequency_hz), MAX_BINS, "bins")
    in_range = ((frequency_hz >= 0) & (frequency_hz < 1e12)).all()
    if not (in_range and (np.diff(frequency_hz) > 0).all()):
        raise FormatError(
            "its frequencies do not rise from bin to bin. "
            "If a spreadsheet rounded or sorted them, use the original file."
        )
    levels = spooled_levels(map(_checked_levels, blocks), len(frequency_hz))
    sweeps = SpooledSweeps(time_s, frequency_hz, levels)
    return sweeps[:] if levels.is_small else sweeps


def _checked_levels(power_dbm: NDArray[Any]) -> NDArray[Any]:
    known = np.isfinite(power_dbm)
    low, high = _LEVEL_RANGE_DBM
    if (wild := known & ((power_dbm < low) | (power_dbm > high))).any():
        raise FormatError(
            f"{power_dbm[wild][0]:g} cannot be a level in dBm. "
            "Check the file's unit, and that no decimal mark was lost."
        )
    return power_dbm if known.all() else np.where(known, power_dbm, np.nan)


def labels_of_rows(time_s: NDArray[np.float64], los: NDArray[Any], end_s: float) -> Labels:
    """Hold each row's label until the next row."""
    if not np.isin(los, list(Label)).all():
        raise FormatError("a label is not 1 (LOS), 0 (NLOS) or -1 (unlabelled). Correct it.")
    changes = np.flatnonzero(np.diff(los, prepend=-2))
    return Presses(time_s[changes], los[changes].astype(np.int8)).labels(end_s)


def channels_mhz(given: NDArray[Any], *, numbered: bool) -> NDArray[np.uint16]:
    """Take frequencies in Hz, MHz or GHz, or Wi-Fi's channel numbers. Others are unknown: 0."""

    def mhz(value: float) -> int:
        if numbered and value < _RADIO_MHZ[0]:
            return (wifi_mhz(int(value)) or 0) if value > 0 else 0
        options = value, value / 1e6, value * 1e3
        return next((round(each) for each in options if _RADIO_MHZ[0] <= each <= _RADIO_MHZ[1]), 0)

    values, places = np.unique(given, return_inverse=True)
    return np.array(list(map(mhz, values.tolist())), np.uint16)[places]


def addresses(given: NDArray[Any]) -> NDArray[np.uint64]:
    """Take MAC addresses as numbers or as text. Others are unknown: 0."""

    def address(value: str | bytes | float) -> int:
        if not isinstance(value, str | bytes):
            return int(value) if 0 < value < 2**48 else 0
        try:
            return parse_address(value if isinstance(value, str) else value.decode("latin-1"))
        except FormatError:
            return 0

    values, places = np.unique(given, return_inverse=True)
    return np.array(list(map(address, values.tolist())), np.uint64)[places]


def marks_of_rows(time_s: NDArray[np.float64], given: NDArray[Any]) -> Marks:
    """Keep the ends of each dwell, and a sample of the distances in between."""
    given = np.broadcast_to(given, time_s.shape)
    distance_m = np.where((given >= 0) & (given < np.inf), given, np.nan).astype(np.float64)
    if np.isnan(distance_m).all():
        return Marks()
    moves = np.diff(np.nan_to_num(distance_m, nan=-1)) != 0
    sampled = np.diff(time_s // _MARK_STEP_S) != 0
    kept = np.ones(len(time_s), np.bool_)
    kept[1:-1] = (moves[:-1] != moves[1:]) | (moves & sampled)[1:]
    return Marks(time_s[kept], distance_m[kept])
