"""CSI as researchers hold it: under any usual name, complex or not, with or without the rest."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays.checked import (
    addresses,
    channels_mhz,
    checked_array,
    checked_packets,
    labels_of_rows,
    marks_of_rows,
)
from sightwalk.core.formats.arrays.npz import Arrays, SavedArray
from sightwalk.core.formats.text.tables import heading
from sightwalk.core.measurements import (
    HT_SUBCARRIERS,
    Flag,
    Label,
    Packets,
    Stream,
    Unit,
    Walk,
    WalkInfo,
    format_address,
)
from sightwalk.core.measurements.layouts import LEGACY_SUBCARRIERS
from sightwalk.core.measurements.limits import (
    MAX_ANTENNAS,
    MAX_PACKETS,
    MAX_TONES,
    check_limit,
    duration_of,
    usual_step_s,
)

# Names as `_key` reduces them. Earlier ones are preferred.
_CSI = ("iq", "csi", "csidata", "csimatrix", "csiarray", "csicomplex", "csibuff", "cfr", "h")
_PARTS = (("csireal", "csiimag"), ("csire", "csiim"), ("real", "imag"), ("re", "im"))
_TIME_WORDS = ("time", "times", "timestamp", "timestamps", "ts", "t")
_TIME_UNITS_S = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_TIME_ENDINGS = {"sec": "s", "ms": "ms", "us": "us", "ns": "ns", "": ""}
_TIMES = {word + end: unit for end, unit in _TIME_ENDINGS.items() for word in _TIME_WORDS}
_TIMES |= {"timestamplow": "us"}  # the Intel 5300's clock
_RATES = ("ratehz", "packetrate", "samplerate", "fs")
_RSSI = ("rssidbm", "rssi", "rss")
_SUBCARRIERS = ("subcarriers", "subcarrierindex", "subcarrierindices", "subcarrieridx", "tones")
_NAMES = {*_CSI, *sum(_PARTS, ()), *_TIMES, *_RATES, *_RSSI, *_SUBCARRIERS, "los"}
_CHANNELS = ("channelmhz", "channel", "centerfreq", "centerfrequency", "centrefrequency", "fc")
_TRANSMITTERS = ("transmitter", "mac")
_NAMES |= {*_CHANNELS, *_TRANSMITTERS, "distancem"}

_USUAL_SUBCARRIERS = {
    30: np.r_[-28:-1:2, -1:28:2, 28],  # the Intel 5300's groups, at 20 MHz
    52: LEGACY_SUBCARRIERS,
    242: np.r_[-122:-1, 2:123],
    **HT_SUBCARRIERS,
}
_FFT_SIZES = (64, 128, 256, 512, 1024, 2048)
_USUAL_TONES = {*_USUAL_SUBCARRIERS, *_FFT_SIZES, 48, 108, 234, 484, 996}
_USUAL_RATE_HZ = 100
_FULL_SCALE = 2**15 - 1
_FEWEST_STEPS = 16  # of a packet's largest value, below which rounding would be its main noise
_ORDER = "[packet, tone, rx, stream]"


def is_csi_part(name: str, dtype: np.dtype[Any]) -> bool:
    """Tell whether an array may be of use to `walk_of_csi`."""
    key = _key(name)
    kinds = "biufSU" if key in _TRANSMITTERS else "biuf"
    return dtype.kind == "c" or key == "iq" or (key in _NAMES and dtype.kind in kinds)


def is_csi(name: str, dtype: np.dtype[Any]) -> bool:
    """Tell whether an array marks its file as a recording of CSI, readable or not."""
    key = _key(name)
    return dtype.kind == "c" or key == "iq" or key.startswith("csi") or key in dict(_PARTS)


def walk_of_csi(arrays: Arrays) -> Walk:
    """What is missing is assumed, and each assumption is a warning."""
    warnings: list[str] = []
    time, rssi, tones = (_named(arrays, names) for names in (_TIMES, _RSSI, _SUBCARRIERS))
    if tones and arrays[tones].size == 1 and _key(tones) != "subcarriers":
        tones = ""  # a count, not a list
    csi = _Csi.found(arrays, *(arrays.get(name) for name in (time, rssi, tones)))
    count, _, rx, _ = csi.shape
    if 0 in csi.shape:
        raise FormatError("it holds no packets. Record some, and save it again.")
    time_s = _times(arrays, time, count, warnings)
    rssi_dbm, rssi_unit = _rssi(arrays, rssi, count, rx, warnings)
    subcarriers = _subcarriers(arrays, tones, csi, warnings)
    scales = _scales(csi, warnings)
    header = _link_fields(arrays, count, warnings)

    def blocks() -> Iterator[Packets]:
        for rows, values in csi.blocks():
            if scales is not None:
                values = np.rint(np.where(np.isfinite(values), values, 0) * scales[rows])
            block = Packets.of(time_s[rows], values, rssi_dbm[rows], subcarriers)
            for field, column in header.items():
                block.header[field] = column[rows]
            if scales is not None:
                block.shape[scales[rows].ravel() == 0] = 0
            yield block

    instruments = {}
    if scales is not None and len(used := np.unique(scales[scales > 0])) == 1 and used[0] != 1:
        instruments[Stream.CSI.value] = {"csi_scale": float(used[0])}
    info = WalkInfo(instruments=instruments, warnings=tuple(warnings), rssi_unit=rssi_unit)
    packets, end_s = checked_packets(blocks()), duration_of(time_s)
    marks = marks_of_rows(time_s, _by_packet(arrays, _named(arrays, ["distancem"]), count))
    if not (los := _named(arrays, ["los"])):
        return Walk(end_s, packets, marks=marks, info=info)
    given = checked_array(arrays, los, np.float32, (1 if arrays[los].size == 1 else count,))
    given = np.nan_to_num(given, nan=Label.UNLABELLED)
    return Walk(end_s, packets, labels=labels_of_rows(time_s, given, end_s), marks=marks, info=info)


@dataclass(frozen=True)
class _Csi:
    """One array of complex values or of (re, im) pairs, or one array for each of the two parts."""

    parts: Sequence[SavedArray]
    has_pairs: bool
    axes: Sequence[int]  # which are the packet, the tone, and the rx and stream if there are any

    @classmethod
    def found(cls, arrays: Arrays, *hints: SavedArray | None) -> "_Csi":
        names = _csi_names(arrays)
        parts = [arrays[name] for name in names]
        shape, kind = parts[0].shape, parts[0].dtype.kind
        if kind not in "iufc" or shape != parts[-1].shape:
            raise FormatError(f"{names[0]} is not CSI. Save it as complex {_ORDER}.")
        has_pairs = kind != "c" and len(parts) == 1
        if has_pairs:
            is_signed = len(shape) == 5 or (
                len(shape) > 2 and (next(parts[0].blocks())[1] < 0).any()
            )
            if shape[-1:] != (2,) or not is_signed:
                raise FormatError(
                    f"{names[0]} is real, {list(shape)}, so it has no phase. Save it as complex "
                    f"{_ORDER}, or with a last axis of (re, im)."
                )
            shape = shape[:-1]
        return cls(parts, has_pairs, _axes(names[0], shape, *hints))

    @property
    def shape(self) -> tuple[int, ...]:
        return (*(self.parts[0].shape[axis] for axis in self.axes), 1, 1)[:4]

    def blocks(self) -> Iterator[tuple[slice, NDArray[Any]]]:
        """Yield [packet, tone, rx, stream, (re, im)]."""
        for pieces in zip(*(part.blocks(self.axes[0]) for part in self.parts), strict=True):
            rows, values = pieces[0]
            if not self.has_pairs:
                values = np.stack([values.real, pieces[1][1] if pieces[1:] else values.imag], -1)
            yield rows, values.transpose(*self.axes, -1).reshape(-1, *self.shape[1:], 2)


@lru_cache(256)
def _key(name: str) -> str:
    """Reduce a name to its letters and digits, keeping time_s apart from times."""
    return heading(re.sub(r"_s$", "sec", name.lower()))


def _named(arrays: Arrays, choices: Collection[str]) -> str:
    names = {_key(name): name for name in arrays}
    return next((names[choice] for choice in choices if choice in names), "")


def _csi_names(arrays: Arrays) -> list[str]:
    complex_names = [n for n, a in arrays.items() if a.dtype.kind == "c" and len(a.shape) > 1]
    named = [
        name for choice in _CSI if (name := _named(arrays, [choice])) and arrays[name].size != 1
    ]
    if named and (_key(named[0]) != "h" or named[0] in complex_names or not complex_names):
        return named[:1]
    for pair in _PARTS:
        names = [_named(arrays, [part]) for part in pair]
        if all(names) and arrays[names[0]].dtype == arrays[names[1]].dtype:
            return names
    if len(complex_names) > 1:
        raise FormatError(f"{' and '.join(complex_names[:2])} could each be its CSI. Name one csi.")
    if not complex_names:
        raise FormatError(
            f"it has no CSI, unless in cells or objects. Save one complex array, csi, of {_ORDER}."
        )
    return complex_names


def _axes(
    name: str,
    shape: tuple[int, ...],
    time: SavedArray | None,
    rssi: SavedArray | None,
    subcarriers: SavedArray | None,
) -> tuple[int, ...]:
    """Find the one order of axes that fits the other arrays. All four in order are trusted."""
    orders = list(permutations(range(len(shape)))) if 2 <= len(shape) <= 4 else []
    orders = [order for order in orders if all(shape[axis] <= MAX_ANTENNAS for axis in order[2:])]

    def prefer(place: int, sizes: Collection[int]) -> None:
        """A hint that no order fits is reported later, as a fault of its own array."""
        orders[:] = [order for order in orders if shape[order[place]] in sizes] or orders

    if time:
        prefer(0, [time.size])
    prefer(1, [subcarriers.size] if subcarriers else _USUAL_TONES)
    if rssi:
        prefer(0, rssi.shape)
        if len(shape) == 4 and orders and shape[orders[0][0]]:
            prefer(2, [rssi.size // shape[orders[0][0]]])
    if (0, 1, 2, 3) not in orders:
        prefer(1, range(MAX_ANTENNAS + 1, MAX_TONES + 1))
        if len(shape) == 4:
            prefer(3, [1])  # a lone axis of antennas is the receiver's
        if len({tuple(axis for axis in order if shape[axis] != 1) for order in orders}) != 1:
            raise FormatError(
                f"the axes of {name}, {list(shape)}, cannot be told apart. Save it with all four, "
                f"in the order {_ORDER}, where rx and stream are at most {MAX_ANTENNAS}."
            )
    check_limit(shape[orders[0][0]], MAX_PACKETS, "packets")
    check_limit(shape[orders[0][1]], MAX_TONES, "tones")
    return orders[0]


def _times(arrays: Arrays, name: str, count: int, warnings: list[str]) -> NDArray[np.float64]:
    if not name:
        rate = _named(arrays, _RATES)
        rate_hz = arrays[rate].whole().item().real if rate and arrays[rate].size == 1 else 0
        if not 0 < rate_hz <= 10_000:  # beyond, it is the radio's own sample rate
            rate_hz = _USUAL_RATE_HZ
            warnings.append(f"It has no time_s, so its packets are taken as {rate_hz} a second.")
        return np.arange(count) / float(rate_hz)
    whole = arrays[name].dtype.kind in "iu"  # nanoseconds since 1970 do not fit a float
    given = checked_array(arrays, name, np.int64 if whole else np.float64, (count,))
    with np.errstate(invalid="ignore", over="ignore"):
        elapsed = (given - given[0]).astype(np.float64)
        unit = _TIMES[_key(name)] or _time_unit(name, float(given[0]), elapsed, warnings)
        if unit == "us":  # cards count microseconds in 32 bits
            elapsed[1:] += 2**32 * np.cumsum(np.diff(elapsed) < -(2**31))
    return np.asarray(elapsed * _TIME_UNITS_S[unit])


def _time_unit(name: str, first: float, elapsed: NDArray[np.float64], warnings: list[str]) -> str:
    """Take the largest unit in which there is more than a packet a second."""
    step = usual_step_s(elapsed)
    for unit, unit_s in _TIME_UNITS_S.items():
        is_date = 1e9 < first * unit_s < 4e9 and step * unit_s < 60
        if is_date or step * unit_s < 0.9:
            if unit != "s":
                warnings.append(f"Its {name} is taken as {unit}. Name it time_s if it is seconds.")
            return unit
        if unit == "s" and step <= 2 and first < 1e12:
            break
    raise FormatError(f"{name} could be in several units. Name it time_s, time_ms or time_us.")


def _rssi(
    arrays: Arrays, name: str, count: int, rx: int, warnings: list[str]
) -> tuple[NDArray[np.float32], Unit]:
    if not name:
        warnings.append("It has no rssi_dbm, so it gives no path loss and no RSSI baseline.")
        return np.full((count, rx), np.nan, np.float32), Unit.DBM
    if arrays[name].size == count:
        rssi_dbm = checked_array(arrays, name, np.float32, (count, 1)).repeat(rx, axis=1)
    elif arrays[name].shape == (rx, count) != (count, rx):
        rssi_dbm = checked_array(arrays, name, np.float32, (rx, count)).T.copy()
    else:
        rssi_dbm = checked_array(arrays, name, np.float32, (count, rx))
    if (rssi_dbm > 0).sum() > (rssi_dbm < 0).sum():
        warnings.append(f"Its {name} is above zero, so it is taken as uncalibrated dB, not dBm.")
        return rssi_dbm, Unit.DB
    if unreported := np.count_nonzero(rssi_dbm == 0):
        warnings.append(f"{unreported:,} values of {name} are 0, and are taken as not reported.")
    return np.where(rssi_dbm == 0, np.float32(np.nan), rssi_dbm), Unit.DBM


def _by_packet(arrays: Arrays, name: str, count: int) -> NDArray[Any]:
    """Give a value for each packet, or one for all. An array of another size is something else."""
    if name and arrays[name].size in {1, count} and arrays[name].dtype.kind != "c":
        return arrays[name].whole().ravel()
    return np.array([np.nan])


def _link_fields(arrays: Arrays, count: int, warnings: list[str]) -> dict[str, NDArray[Any]]:
    """Give the header's fields. As in a log, the busiest transmitter is the one analysed."""
    name = _named(arrays, _CHANNELS)
    channel_mhz = channels_mhz(_by_packet(arrays, name, count), numbered=_key(name) == "channel")
    transmitter = addresses(_by_packet(arrays, _named(arrays, _TRANSMITTERS), count))
    heard, packets = np.unique(transmitter, return_counts=True)
    other = transmitter != heard[packets.argmax()]
    if other.any():
        busiest = format_address(heard[packets.argmax()])
        warnings.append(f"It has {len(heard):,} transmitters. The busiest, {busiest}, is analysed.")
    flags = other * np.uint8(Flag.OTHER_TRANSMITTER)
    fields = {"channel_mhz": channel_mhz, "transmitter": transmitter, "flags": flags}
    return {field: np.broadcast_to(column, count) for field, column in fields.items()}


def _subcarriers(arrays: Arrays, name: str, csi: _Csi, warnings: list[str]) -> NDArray[np.int16]:
    tones = csi.shape[1]
    if name:
        return checked_array(arrays, name, np.int16, (tones,))
    numbers = _USUAL_SUBCARRIERS.get(tones, np.arange(tones) - tones // 2)
    order = ""
    if tones in _FFT_SIZES:
        # The silent guard tones lie at both ends, unless the tones are as an FFT leaves them.
        _, first = next(csi.blocks())
        strength = np.abs(np.nan_to_num(first[:100].astype(float))).max(axis=(2, 3, 4))
        middle, ends = strength[:, [tones // 2 - 2, tones // 2 + 2]], strength[:, [2, -2]]
        if np.median(middle) < np.median(ends) / 4:
            numbers, order = np.fft.ifftshift(numbers), ", in the order of an FFT"
    warnings.append(
        f"It has no subcarriers, so its {tones} tones are taken as "
        f"{numbers.min(initial=0)} to {numbers.max(initial=0)}{order}."
    )
    return np.asarray(numbers, np.int16)


def _scales(csi: _Csi, warnings: list[str]) -> NDArray[np.float64] | None:
    """Give what fits each packet to int16, 0 if it has no CSI; or None if all fit as they are."""
    if all(np.can_cast(part.dtype, np.int16) for part in csi.parts):
        return None
    peaks, fits, holes = np.zeros(csi.shape[0]), True, 0
    for rows, values in csi.blocks():
        values = values.reshape(len(values), -1).astype(np.result_type(values, np.float32))
        missing = ~np.isfinite(values)
        values[missing] = 0
        holes += int(missing.any(axis=1).sum())
        peaks[rows] = np.abs(values).max(axis=1, initial=0)
        fits = fits and bool((values == values.clip(-(2**15), _FULL_SCALE).round()).all())
    if holes:
        warnings.append(f"{holes:,} packets have CSI values that are not numbers, taken as zero.")
    heard = peaks > 1e-300
    scales = heard.astype(np.float64)
    if not fits and heard.any():
        scales[heard] = _FULL_SCALE / peaks.max()
        if (peaks * scales)[heard].min() < _FEWEST_STEPS:
            scales[heard] = _FULL_SCALE / peaks[heard]
            warnings.append(
                "Its CSI spans too wide a range for one scale, so each packet has its own."
            )
    return scales.reshape(-1, 1, 1, 1, 1)
