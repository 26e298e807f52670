"""From what the user wrote to a source. Nothing is opened here."""

import os

from sightwalk.core.capture.setup import SweepSettings
from sightwalk.core.capture.sources.analyzer import AnalyzerSource
from sightwalk.core.capture.sources.packets import PacketSource
from sightwalk.core.capture.sources.replay import ReplaySource
from sightwalk.core.capture.sources.source import Source, Tap
from sightwalk.core.capture.sources.transports import PortTransport, TcpTransport, UdpTransport
from sightwalk.core.measurements import Packets, Sweeps
from sightwalk.core.radios.registry import network_decoders, port_named


def packet_source(name: str, tap: Tap | None) -> Source[Packets]:
    if "://" in name:
        transport = TcpTransport(name) if name.lower().startswith("tcp:") else UdpTransport(name)
        return PacketSource(transport, *network_decoders(), tap=tap)
    if is_stored(name):
        return ReplaySource(name, Packets)
    port = port_named(name)
    return PacketSource(PortTransport(port), port.decoder, tap=tap)


def sweep_source(name: str, tap: Tap | None, settings: SweepSettings | None) -> Source[Sweeps]:
    return ReplaySource(name, Sweeps) if is_stored(name) else AnalyzerSource(name, tap, settings)


def is_stored(name: str) -> bool:
    return os.path.isfile(name)  # noqa: PTH113 (Path raises where a folder may not be entered)
