"""Instruments that seem to be plugged in. Nothing is ever written to."""

import errno
from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from os.path import realpath

from serial.tools.list_ports import comports

from sightwalk.core.capture.analyzers.driver import Driver
from sightwalk.core.capture.analyzers.registry import DRIVERS
from sightwalk.core.capture.listening import listen, radios_on
from sightwalk.core.measurements import Stream
from sightwalk.core.radios.radio import Radio
from sightwalk.core.radios.registry import RADIOS
from sightwalk.core.system.devices import (
    explain_no_port,
    explain_refusal,
    lacks_port,
    lasting_name,
    may_open,
    open_to_listen,
)

_Kind = Radio | type[Driver]
_PREFIXES = {driver: prefix for prefix, driver in DRIVERS.items()}


@dataclass(frozen=True)
class FoundInstrument:
    stream: Stream
    source: str  # empty if it has no port
    name: str
    problem: str = ""  # why it cannot be opened, and the cure
    heard: bool = False  # so it is no guess


def discover(*, listening: bool = False, in_use: Collection[str] = ()) -> list[FoundInstrument]:
    """USB IDs are generic, so each is only a likelihood, unless the instrument is heard.

    Listening takes a few seconds, and opens each port that may have a radio, but for those of
    the sources `in_use`. Opening a port resets many kinds of board, so it is not the default.
    """
    found = [
        FoundInstrument(Stream.CSI, source, radio.instrument, problem)
        for radio in RADIOS
        for source, problem in radio.plugged_in().items()
    ]
    ports = sorted(port for port in comports() if port.vid and port.pid)
    kinds = {port.device: _kinds_with((port.vid or 0, port.pid or 0)) for port in ports}
    taken = {realpath(source.split(":", 1)[-1].partition("@")[0]) for source in in_use}
    free = [device for device in kinds if listening and realpath(device) not in taken]
    with ThreadPoolExecutor(max(len(free), 1)) as pool:
        heard = dict(zip(free, pool.map(_hear, free, map(kinds.__getitem__, free)), strict=True))
    alike = Counter((port.vid, port.pid, port.serial_number) for port in ports)
    for port in ports:
        path = lasting_name(port.device, has_twin=alike[port.vid, port.pid, port.serial_number] > 1)
        known = heard.get(port.device)
        name = f"{_title(known)}, heard" if known else _guess(kinds[port.device]) + ","
        for kind in [known] if known else kinds[port.device]:
            source = f"{kind.name if isinstance(kind, Radio) else _PREFIXES[kind]}:{path}"
            about, problem = f"{name} on {port.device}", _problem(port.device)
            found.append(FoundInstrument(_stream(kind), source, about, problem, bool(known)))
    for usb_id in dict.fromkeys(driver.USB_ID for driver in DRIVERS.values()):
        if lacks_port(usb_id):
            name, problem = _guess(_kinds_with(usb_id)), explain_no_port(usb_id)
            found.append(FoundInstrument(Stream.SPECTRUM, "", name, problem))
    return found


def _kinds_with(usb_id: tuple[int, int]) -> list[_Kind]:
    return [*(kind for kind in DRIVERS.values() if usb_id == kind.USB_ID), *radios_on(usb_id)]


def _hear(device: str, kinds: list[_Kind]) -> _Kind | None:
    radios = [kind for kind in kinds if isinstance(kind, Radio)]
    drivers = [kind for kind in kinds if not isinstance(kind, Radio)]
    if radios:
        baud = drivers[0].BAUD if drivers else radios[0].bauds[0]
        with suppress(OSError), open_to_listen(device, baud) as port:
            return listen(port, radios, drivers, patient=True)
    return None


def _stream(kind: _Kind) -> Stream:
    return Stream.CSI if isinstance(kind, Radio) else Stream.SPECTRUM


def _title(kind: _Kind) -> str:
    return kind.instrument if isinstance(kind, Radio) else kind.MAKE


def _guess(kinds: list[_Kind]) -> str:
    return f"{' or '.join(map(_title, kinds))}, probably"


def _problem(path: str) -> str:
    return "" if may_open(path, writing=True) else explain_refusal(path, errno.EACCES)
