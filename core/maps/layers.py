"""What a map can show, and the readings that one walk has of each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import NotEnoughDataError
from sightwalk.core.interference.channel_use import busy_in
from sightwalk.core.interference.results import History
from sightwalk.core.interference.unknowns import Unknown
from sightwalk.core.interference.windows import sweeps_of, windows
from sightwalk.core.los.looks import Looks
from sightwalk.core.los.record.standing import TrackRecord
from sightwalk.core.maps.survey import Floats, Survey
from sightwalk.core.measurements import (
    Flag,
    Label,
    Labels,
    Packets,
    Route,
    Stream,
    Sweeps,
    SweepSeries,
    Unit,
    Walk,
    blocks_without_csi,
    format_address,
)
from sightwalk.core.measurements.channels import Channel
from sightwalk.core.pathloss.link import LINK_LOST_DBM, NO_RSSI, SPAN_S, LinkMeter
from sightwalk.core.pathloss.readings import Conditions, Spans, analyzer_of
from sightwalk.core.stored.store import stored
from sightwalk.core.wording import LINK

if TYPE_CHECKING:
    from sightwalk.core.interference.detector import Detector

MAX_TRANSMITTERS = 64  # beside the link's, in one walk
MIN_PACKETS = 20  # for another transmitter to be listed
_NO_MEASUREMENT = (Flag.LEFT_OUT & ~Flag.OTHER_TRANSMITTER).value


class LayerKind(Enum):
    LINK = auto()
    LABELS = auto()
    VERDICT = auto()
    TRANSMITTER = auto()  # any that the radio heard
    DEVICE = auto()
    UNKNOWN = auto()
    CHANNEL = auto()


@dataclass(frozen=True)
class Layer:
    kind: LayerKind
    title: str  # of a device, its name
    transmitter: int = 0
    channel: Channel | None = None

    @classmethod
    def of_transmitter(cls, address: int) -> "Layer":
        return cls(LayerKind.TRANSMITTER, f"Transmitter {format_address(address)}", address)

    @classmethod
    def of_channel(cls, channel: Channel) -> "Layer":
        return cls(LayerKind.CHANNEL, f"Channel {channel.number}, {channel.band}", channel=channel)

    @property
    def is_power(self) -> bool:
        """Whether it has a source, which can be located."""
        return self.kind not in {LayerKind.LABELS, LayerKind.VERDICT, LayerKind.CHANNEL}


LINK_LAYER = Layer(LayerKind.LINK, LINK)
LABELS_LAYER = Layer(LayerKind.LABELS, "My LOS labels")
VERDICT_LAYER = Layer(LayerKind.VERDICT, "The model's verdict")

Surveys = dict[Conditions, Survey]


class LinkMeters:
    """Gathers the RSSI of the link, and of each transmitter by itself."""

    def __init__(self) -> None:
        self.link = LinkMeter()
        self.transmitters: defaultdict[int, LinkMeter] = defaultdict(LinkMeter)
        self.packets = 0
        self._others = Counter[int]()

    def add(self, packets: Packets) -> None:
        self.packets += len(packets)
        self.link.add(packets)
        fresh = packets[packets.header["flags"] & _NO_MEASUREMENT == 0]
        senders = fresh.header["transmitter"]
        for address in np.unique(senders[senders > 0]).tolist():
            if address in self.transmitters or len(self.transmitters) <= MAX_TRANSMITTERS:
                own = fresh[senders == address]
                self.transmitters[address].add(own.heard_from(address))
                self._others[address] += int((~own.usable).sum())

    def others(self) -> list[int]:
        """List the transmitters that are not the link's, the most heard first."""
        return [address for address, heard in self._others.most_common() if heard >= MIN_PACKETS]


class Interference(NamedTuple):
    """What was heard in a walk's sweeps."""

    devices: Sequence[str] = ()
    unknowns: Sequence[Unknown] = ()

    @classmethod
    def of(cls, history: History) -> "Interference":
        return cls([device.name for device in history.present], history.unknowns)


_ByWindow = dict[tuple[float, int], Spans]  # by the window's start and number of sweeps


class WalkReadings:
    """Measures a walk when first asked. A walk in progress is replaced by longer ones."""

    def __init__(self, walk: Walk) -> None:
        self.walk = walk
        self.looks: Looks | None = None  # the model's
        self.record: TrackRecord | None = None  # that the indicator goes by, in a walk in progress
        self.interference: Interference | None = None
        self._windows: dict[object, _ByWindow] = {}  # by what was measured

    @cached_property
    def rssi(self) -> LinkMeters:
        meters = LinkMeters()
        for block in blocks_without_csi(self.walk.packets):
            meters.add(block)
        return meters

    def of_link(self, transmitter: int = 0) -> Surveys:
        walk = self.walk
        if transmitter and transmitter not in self.rssi.transmitters:
            raise NotEnoughDataError(f"{format_address(transmitter)} is not heard in it.")
        meter = self.rssi.transmitters[transmitter] if transmitter else self.rssi.link
        if meter.lacks_rssi:
            raise NotEnoughDataError(NO_RSSI)
        if not (found := meter.spans((0, walk.duration_s), walk.gaps)):
            raise NotEnoughDataError("It holds no Wi-Fi packets. To map its sweeps, name a device.")
        unit, surveys = walk.info.rssi_unit, {}
        for conditions, spans in found.items():
            limit_dbm = np.minimum(spans.weakest_dbm, LINK_LOST_DBM if unit is Unit.DBM else np.inf)
            known = replace(conditions, receiver=walk.info.radio, site=walk.info.site, unit=unit)
            surveys[known] = self._placed(_middles_s(spans), spans.power_dbm, limit_dbm)
        return surveys

    def of_device(self, detector: "Detector", name: str) -> Surveys:
        from sightwalk.core.pathloss.device import device_spans

        detector.index(name)
        if (key := (detector, name)) not in self._windows and self.walk.path:
            self._windows[key] = _device_windows(*key, sweeps_of(self.walk), self.walk.route)
        spans = self._measured(key, lambda window: device_spans(detector, name, window))
        power_dbm = np.where(spans.silent, -np.inf, spans.power_dbm)
        return {self._swept(): self._placed(_middles_s(spans), power_dbm, spans.weakest_dbm)}

    def of_channel(self, channel: Channel) -> Surveys:
        """Give the share of each sweep for which it was busy."""

        def busy(window: Sweeps) -> Spans:
            share = busy_in(window, channel)
            return Spans(window.time_s, window.time_s, share, np.full(len(window), np.nan))

        spans = self._measured(channel, busy)
        known = replace(self._swept(), unit=Unit.DBM)  # a share needs no calibration
        return {known: self._placed(spans.start_s, spans.power_dbm)}

    def of_labels(self, labels: Labels) -> Surveys:
        """Give 1 for LOS and 0 for NLOS."""
        time_s = self.moments_s()
        label = labels.at(time_s)
        los = np.where(label == Label.UNLABELLED, np.nan, label)
        return {Conditions(site=self.walk.info.site): self._placed(time_s, los)}

    def moments_s(self) -> Floats:
        """Give evenly spaced times at which the place is known."""
        time_s = np.arange(SPAN_S / 2, self.walk.duration_s, SPAN_S)
        return np.asarray(time_s[np.isfinite(self.walk.route.position_at(time_s)[0])])

    def _measured(self, key: object, measure: Callable[[Sweeps], Spans]) -> Spans:
        earlier = self._windows.get(key, {})
        self._windows[key] = _on_route(sweeps_of(self.walk), self.walk.route, measure, earlier)
        return Spans.join(list(self._windows[key].values()))

    def _swept(self) -> Conditions:
        info = self.walk.info
        analyzer = analyzer_of(str(info.instruments.get(Stream.SPECTRUM, {}).get("instrument", "")))
        return Conditions(receiver=analyzer, site=info.site, unit=info.spectrum_unit)

    def _placed(self, time_s: Floats, value: Floats, limit_dbm: Floats | None = None) -> Survey:
        xy_m = np.column_stack(self.walk.route.position_at(time_s))
        limit_dbm = np.full(len(time_s), np.nan) if limit_dbm is None else limit_dbm
        survey = Survey(xy_m, value, limit_dbm, time_s, np.zeros(len(time_s), np.intp))
        return survey[np.isfinite(xy_m[:, 0]) & ~np.isnan(value)]


def _on_route(
    sweeps: SweepSeries, route: Route, measure: Callable[[Sweeps], Spans], earlier: _ByWindow
) -> _ByWindow:
    """Measure each window on the route once, or again if it has grown."""
    measured = {}
    for window in windows(sweeps, stage="Measuring along the route"):
        if np.isfinite(route.position_at(window.time_s)[0]).any():
            at = float(window.time_s[0]), len(window)
            measured[at] = earlier.get(at) or measure(window)
    return measured


@stored
def _device_windows(
    detector: "Detector", name: str, sweeps: SweepSeries, route: Route
) -> _ByWindow:
    from sightwalk.core.pathloss.device import device_spans

    return _on_route(sweeps, route, lambda window: device_spans(detector, name, window), {})


def _middles_s(spans: Spans) -> NDArray[np.float64]:
    return (spans.start_s + spans.end_s) / 2
