"""The one stored form of a WalkInfo, for walk files, journals and exports alike."""

import json
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sightwalk.core.errors import FormatError
from sightwalk.core.measurements.marks import MarksFrom
from sightwalk.core.measurements.packets import format_address, parse_address
from sightwalk.core.measurements.walk import Stream, Unit, WalkInfo

_TRANSMITTER, _DEVICE = "transmitter", "device:"


def info_to_json(info: WalkInfo) -> dict[str, Any]:
    """Give every field as a value that JSON holds."""
    values = {name: getattr(info, name) for name in _FIELDS}
    return {name: None if v is None else _FIELDS[name].encode(v) for name, v in values.items()}


def info_to_attributes(info: WalkInfo) -> dict[str, str | int]:
    """Give every field as text or a whole number, which HDF5 and MATLAB hold too."""
    return {name: _flat(value) for name, value in info_to_json(info).items()}


def info_from_stored(stored: Mapping[str, Any]) -> WalkInfo:
    """Read either form, past any other keys. What makes no sense is a ValueError.

    A field that is empty, or that an older version lacks, takes its default.
    """
    try:
        told = {n: f.decode(stored[n]) for n, f in _FIELDS.items() if _is_stated(stored.get(n))}
    except (AttributeError, FormatError, RecursionError, TypeError) as error:
        raise ValueError(error) from None
    # Version 1 has no units. It said this of the instrument, beside a warning.
    if told.get("instruments", {}).get(Stream.SPECTRUM, {}).get("calibrated") is False:
        told.setdefault("spectrum_unit", Unit.DB)
    return WalkInfo(**told)


def _is_stated(value: object) -> bool:
    return not (value is None or (isinstance(value, str) and not value))


def _flat(value: Any) -> str | int:
    if isinstance(value, list | dict):
        return json.dumps(value)
    return int(value) if isinstance(value, bool) else value or ""


def _nested(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def _instruments(value: Any) -> dict[str, dict[str, Any]]:
    return {name: dict(settings) for name, settings in _nested(value).items()}


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(str, _nested(value)))


def _origin_text(origin: MarksFrom) -> str:
    return _DEVICE + origin.device if origin.device else _TRANSMITTER


def _origin(text: str) -> MarksFrom:
    if text != _TRANSMITTER and not text.startswith(_DEVICE):
        raise ValueError(f"marks cannot be from {text!r}")
    return MarksFrom("" if text == _TRANSMITTER else text.removeprefix(_DEVICE))


class _Field(NamedTuple):
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]


_FIELDS = {
    "site": _Field(str, str),
    "operator": _Field(str, str),
    "started_utc": _Field(datetime.isoformat, datetime.fromisoformat),
    "simulated": _Field(bool, bool),
    "replayed": _Field(bool, bool),
    "instruments": _Field(_instruments, _instruments),
    "transmitter": _Field(format_address, parse_address),
    "overridden_checks": _Field(list, _texts),
    "warnings": _Field(list, _texts),
    "radio": _Field(str, str),
    "rssi_unit": _Field(str, Unit),
    "spectrum_unit": _Field(str, Unit),
    "marks_from": _Field(_origin_text, _origin),
    "floor": _Field(str, str),
}
