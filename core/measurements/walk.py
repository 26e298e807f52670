"""One recording, wherever it is kept, and the stored form that all files give its WalkInfo."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements.annotations import Labels, Marks, MarksFrom, Note, Presses, Route
from sightwalk.core.measurements.packets import Packets, PacketSeries, format_address, parse_address
from sightwalk.core.measurements.sweeps import Sweeps, SweepSeries


class Stream(StrEnum):
    CSI = "csi"
    SPECTRUM = "spectrum"


class Unit(StrEnum):
    """Of a stream's levels. Arrays named `_dbm` hold either."""

    DBM = "dBm"
    DB = "dB"  # from an uncalibrated receiver: only differences mean anything


@dataclass(frozen=True)
class Gap:
    """A stretch in which one stream gave nothing."""

    start_s: float
    end_s: float
    stream: Stream
    cause: str

    # The receiver worked and heard nothing: unlike every other cause, this is a measurement.
    NOT_HEARD = "transmitter not heard"
    # It was recorded, but the file no longer holds it.
    DAMAGED = "damaged in the file"


@dataclass(frozen=True)
class Identity:
    """What tells one recording from every other, whatever its name, place or format."""

    id: str = ""  # given when a walk file or journal is made; a log has none
    fingerprints: Mapping[Stream, str] = field(default_factory=dict)  # of the streams it holds


@dataclass(frozen=True)
class WalkInfo:
    """Where, when and with what a walk was made."""

    site: str = ""
    operator: str = ""
    started_utc: datetime | None = None
    simulated: bool = False
    replayed: bool = False
    instruments: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by Stream; JSON
    transmitter: int | None = None  # the one to analyse, where it overrides the packets' flags
    overridden_checks: tuple[str, ...] = ()  # pre-flight failures that the technician went past
    warnings: tuple[str, ...] = ()  # what was cut, damaged or assumed in reading or recording it
    radio: str = ""  # the `Radio.name` of the one that gave the packets; empty if not known
    rssi_unit: Unit = Unit.DBM
    spectrum_unit: Unit = Unit.DBM
    marks_from: MarksFrom | None = None  # None where it was never stated
    floor: str = ""  # whose plan the route is on
    # How wide that plan's picture was taken to be, so that the route can follow a corrected scale.
    floor_width_m: float | None = None
    marks_follow_route: bool = False  # they were worked out from it, not typed

    def with_warnings(self, warnings: Iterable[str]) -> "WalkInfo":
        """Add those that it lacks."""
        added = [warning for warning in dict.fromkeys(warnings) if warning not in self.warnings]
        return replace(self, warnings=(*self.warnings, *added))


@dataclass(frozen=True, eq=False)
class Walk:
    """Both streams and all that was said about them, in seconds from the start, on one clock.

    The streams may be read from disk on demand, so slice them rather than take them whole.
    """

    duration_s: float
    packets: PacketSeries = field(default_factory=Packets.empty)
    sweeps: SweepSeries = field(default_factory=Sweeps.empty)
    labels: Labels = field(default_factory=Labels)
    presses: Presses = field(default_factory=Presses)
    marks: Marks = field(default_factory=Marks)
    gaps: tuple[Gap, ...] = ()
    info: WalkInfo = field(default_factory=WalkInfo)
    path: Path | None = None
    route: Route = field(default_factory=Route)
    notes: tuple[Note, ...] = ()  # in time order
    identity: Identity = field(default_factory=Identity)  # as far as its file stores one

    def __repr__(self) -> str:
        counts = f"{len(self.packets):,} packets, {len(self.sweeps):,} sweeps"
        return f"<Walk {self.name}: {self.duration_s:,.1f} s, {counts}>"

    @property
    def name(self) -> str:
        return self.path.stem if self.path else "walk"

    @property
    def site(self) -> str:
        """The walk's own site, or else the name of its folder."""
        return self.info.site or (self.path.absolute().parent.name if self.path else "")


_TRANSMITTER, _DEVICE = "transmitter", "device:"


def info_to_json(info: WalkInfo) -> dict[str, Any]:
    """Give every field as a value that JSON holds."""
    fields = ((name, getattr(info, name), encode) for name, (encode, _) in _FIELDS.items())
    return {name: None if value is None else encode(value) for name, value, encode in fields}


def info_to_attributes(info: WalkInfo) -> dict[str, str | float]:
    """Give every field as text or a number, which HDF5 and MATLAB hold too."""
    return {name: _flat(value) for name, value in info_to_json(info).items()}


def info_from_stored(stored: Mapping[str, Any]) -> WalkInfo:
    """Read either form, past any other keys. What makes no sense is a ValueError.

    A field that is empty, or that an older version lacks, takes its default.
    """
    try:
        told = {n: decode(stored[n]) for n, (_, decode) in _FIELDS.items() if _is_stated(stored, n)}
    except (AttributeError, FormatError, RecursionError, TypeError) as error:
        raise ValueError(error) from None
    # Version 1 has no units. It said this of the instrument, beside a warning.
    if told.get("instruments", {}).get(Stream.SPECTRUM, {}).get("calibrated") is False:
        told.setdefault("spectrum_unit", Unit.DB)
    return WalkInfo(**told)


def _is_stated(stored: Mapping[str, Any], name: str) -> bool:
    return not ((value := stored.get(name)) is None or (isinstance(value, str) and not value))


def _flat(value: Any) -> str | float:
    if isinstance(value, list | dict):
        return json.dumps(value)
    return int(value) if isinstance(value, bool) else value or ""


def _nested(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _instruments(value: Any) -> dict[str, dict[str, Any]]:
    return {name: dict(settings) for name, settings in _nested(value).items()}


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, _nested(value)))


def _length(value: Any) -> float:
    if not 0 < (length_m := float(value)) < math.inf:
        raise ValueError(f"{value!r} is no length")
    return length_m


def _origin_text(origin: MarksFrom) -> str:
    return _DEVICE + origin.device if origin.device else _TRANSMITTER


def _origin(text: str) -> MarksFrom:
    if text != _TRANSMITTER and not text.startswith(_DEVICE):
        raise ValueError(f"marks cannot be from {text!r}")
    return MarksFrom("" if text == _TRANSMITTER else text.removeprefix(_DEVICE))


# How each field is encoded, and how it is decoded.
_FIELDS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "site": (str, str),
    "operator": (str, str),
    "started_utc": (datetime.isoformat, datetime.fromisoformat),
    "simulated": (bool, bool),
    "replayed": (bool, bool),
    "instruments": (_instruments, _instruments),
    "transmitter": (format_address, parse_address),
    "overridden_checks": (list, _texts),
    "warnings": (list, _texts),
    "radio": (str, str),
    "rssi_unit": (str, Unit),
    "spectrum_unit": (str, Unit),
    "marks_from": (_origin_text, _origin),
    "floor": (str, str),
    "floor_width_m": (float, _length),
    "marks_follow_route": (bool, bool),
}
