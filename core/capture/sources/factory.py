"""From what the user wrote to a source. Nothing is opened here."""

import os

from sightwalk.core.capture.setup import SweepSettings
from sightwalk.core.capture.sources.analyzer import AnalyzerSource
from sightwalk.core.capture.sources.device import DeviceSource
from sightwalk.core.capture.sources.replay import ReplaySource
from sightwalk.core.capture.sources.source import Source, Tap
from sightwalk.core.capture.sources.transports import TcpSource, UdpSource
from sightwalk.core.measurements import Packets, Sweeps


def packet_source(name: str, tap: Tap | None) -> Source[Packets]:
    if "://" in name:
        return (TcpSource if name.lower().startswith("tcp:") else UdpSource)(name, tap)
    return ReplaySource(name, Packets) if is_stored(name) else DeviceSource(name, tap)


def sweep_source(name: str, tap: Tap | None, settings: SweepSettings | None) -> Source[Sweeps]:
    return ReplaySource(name, Sweeps) if is_stored(name) else AnalyzerSource(name, tap, settings)


def is_stored(name: str) -> bool:
    return os.path.isfile(name)  # noqa: PTH113 (Path raises where a folder may not be entered)
