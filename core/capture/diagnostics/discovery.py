"""Instruments that seem to be plugged in. Nothing is opened, and nothing is written to."""

import errno
from dataclasses import dataclass

from serial.tools.list_ports import comports

from sightwalk.core.capture.sources.analyzer import DRIVERS
from sightwalk.core.measurements import Stream
from sightwalk.core.system.devices import (
    CSI_DEVICE,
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
    found = []
    if CSI_DEVICE.exists():
        card = str(CSI_DEVICE)
        found.append(
            FoundInstrument(Stream.CSI, card, "Atheros card", _problem(card, writing=False))
        )
    for port in sorted(comports()):
        for prefix, driver in DRIVERS.items():
            if (port.vid, port.pid) == driver.USB_ID:
                source = f"{prefix}:{lasting_name(port.device)}"
                name = f"{driver.MAKE}, probably, on {port.device}"
                found.append(
                    FoundInstrument(
                        Stream.SPECTRUM, source, name, _problem(port.device, writing=True)
                    )
                )
    for driver in DRIVERS.values():
        if lacks_port(driver.USB_ID):
            problem = explain_no_port(driver.USB_ID)
            found.append(FoundInstrument(Stream.SPECTRUM, "", f"{driver.MAKE}, probably", problem))
    return found


def _problem(path: str, *, writing: bool) -> str:
    return "" if may_open(path, writing=writing) else explain_refusal(path, errno.EACCES)
