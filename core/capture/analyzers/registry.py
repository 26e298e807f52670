"""Every analyzer that Sightwalk drives, and which of them a source may be."""

from collections.abc import Mapping
from typing import Any

from sightwalk.core.capture.analyzers.driver import Driver, SweepEstimate
from sightwalk.core.capture.analyzers.rfexplorer.driver import RfExplorerDriver
from sightwalk.core.capture.analyzers.tinysa.driver import TinySaDriver
from sightwalk.core.capture.setup import SweepSettings
from sightwalk.core.system.devices import usb_id_of

DRIVERS: dict[str, type[Driver]] = {"rfexplorer": RfExplorerDriver, "tinysa": TinySaDriver}


def split_source(source: str) -> tuple[list[type[Driver]], str]:
    """Give the driver that MAKE:PORT names, if it names one, and the port."""
    prefix, _, port = source.partition(":")
    named = DRIVERS.get(prefix.lower())
    return ([named], port) if named else ([], source)


def drivers_by_usb_id(port: str) -> list[type[Driver]]:
    usb_id = usb_id_of(port)
    return [kind for kind in DRIVERS.values() if usb_id == kind.USB_ID]


def estimate_sweeps(
    source: str, settings: SweepSettings | None, details: Mapping[str, Any]
) -> list[SweepEstimate]:
    """Estimate the sweep of each analyzer that this source may be, without opening it.

    `details` are those that it has already given, if it is connected.
    """
    named, port = split_source(source)
    connected = [kind for kind in DRIVERS.values() if details.get("make") == kind.MAKE]
    kinds = named or connected or drivers_by_usb_id(port) or DRIVERS.values()
    return [each for kind in kinds if (each := kind.estimate_sweep(settings, details))]
