"""From what the user wrote to a source. Nothing is opened here."""

import os

from sightwalk.core.capture.listening import radios_on
from sightwalk.core.capture.setup import SweepSettings
from sightwalk.core.capture.sources.analyzer import AnalyzerSource
from sightwalk.core.capture.sources.packets import PacketSource
from sightwalk.core.capture.sources.port import PortTransport
from sightwalk.core.capture.sources.replay import ReplaySource
from sightwalk.core.capture.sources.source import Source, Tap
from sightwalk.core.capture.sources.transports import TcpTransport, UdpTransport
from sightwalk.core.measurements import Packets, Sweeps
from sightwalk.core.radios.registry import network_decoders, port_named
from sightwalk.core.system.devices import usb_id_of


def packet_source(name: str, tap: Tap | None) -> Source[Packets]:
    if "://" in name:
        transport = TcpTransport(name) if name.lower().startswith("tcp:") else UdpTransport(name)
        return PacketSource(transport, *network_decoders(), tap=tap)
    if is_stored(name):
        return ReplaySource(name, Packets)
    radios = radios_on(usb_id_of(name.partition("@")[0]))  # of a bare serial port
    port = (radios and radios[0].port(name)) or port_named(name)
    return PacketSource(PortTransport(port), port.decoder, tap=tap)


def sweep_source(
    name: str, settings: SweepSettings | None, *, tap: Tap | None, patient: bool
) -> Source[Sweeps]:
    if is_stored(name):
        return ReplaySource(name, Sweeps)
    return AnalyzerSource(name, tap, settings, patient=patient)


def is_stored(name: str) -> bool:
    return os.path.isfile(name)  # noqa: PTH113 (Path raises where a folder may not be entered)
