"""Instruments that seem to be plugged in. Nothing is opened, and nothing is written to."""

import errno
from dataclasses import dataclass

from serial.tools.list_ports import comports

from sightwalk.core.capture.analyzers.registry import DRIVERS
from sightwalk.core.measurements import Stream
from sightwalk.core.radios.registry import RADIOS
from sightwalk.core.system.devices import (
    explain_no_port,
    explain_refusal,
    lacks_port,
    lasting_name,
    may_open,
)


@dataclass(frozen=True)
class FoundInstrument:
    stream: Stream
    source: str  # empty if it has no port
    name: str
    problem: str = ""  # why it cannot be opened, and the cure


def discover() -> list[FoundInstrument]:
    """Both analyzers' USB IDs are generic, so each is only a likelihood until it is chosen."""
    found = [
        FoundInstrument(Stream.CSI, source, radio.instrument, problem)
        for radio in RADIOS
        for source, problem in radio.plugged_in().items()
    ]
    for port in sorted(comports()):
        for prefix, driver in DRIVERS.items():
            if (port.vid, port.pid) == driver.USB_ID:
                source = f"{prefix}:{lasting_name(port.device)}"
                name = f"{driver.MAKE}, probably, on {port.device}"
                found.append(FoundInstrument(Stream.SPECTRUM, source, name, _problem(port.device)))
    for driver in DRIVERS.values():
        if lacks_port(driver.USB_ID):
            problem = explain_no_port(driver.USB_ID)
            found.append(FoundInstrument(Stream.SPECTRUM, "", f"{driver.MAKE}, probably", problem))
    return found


def _problem(path: str) -> str:
    return "" if may_open(path, writing=True) else explain_refusal(path, errno.EACCES)
