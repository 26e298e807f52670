"""What walks hold, counted without reading their CSI."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import Gap, Label, PacketSeries, Stream, Walk, blocks_without_csi
from sightwalk.core.measurements.annotations import Span

_ADDED_UP = ["walks", "seconds", "heard_s", "los_s", "nlos_s"]
_ADDED_UP += ["packets", "usable", "with_csi", "lost", "sweeps"]
BLOCK_PACKETS = 2**15
FROZEN_SAMPLE = 12  # packets; enough to notice a freeze of a sixth of the walk
FROZEN_APART = 16  # packets; frames that were sent together may share a measurement


@dataclass(frozen=True)
class Summary:
    """One walk, or several added up."""

    walks: int = 0
    seconds: float = 0.0
    packets: int = 0  # all that are stored
    usable: int = 0  # those that analysis takes: fresh, not repeated, from the chosen transmitter
    with_csi: int = 0  # of the usable
    lost: int = 0  # the chosen transmitter's, by sequence number
    heard_s: float = 0.0  # the time in which packets could arrive
    transmitters: Mapping[int, int] = field(default_factory=dict)  # packets, most heard first
    shape: tuple[int, ...] = (0, 0, 0)  # the most tones, rx and streams
    sweeps: int = 0
    bins: int = 0
    range_hz: tuple[float, float] | None = None
    los_s: float = 0.0
    nlos_s: float = 0.0
    distance_m: tuple[float, float] | None = None  # the nearest and farthest marks
    gaps: tuple[Gap, ...] = ()
    channels_mhz: tuple[int, ...] = ()  # of the usable packets that name one, rising
    repeated_presses: tuple[Span, ...] = ()  # of one walk: see Presses.repeats
    frozen: bool = False  # its CSI, for a long stretch or throughout
    lacks_rssi: bool = False  # it has usable packets, and none has an RSSI

    @property
    def labelled_s(self) -> float:
        return self.los_s + self.nlos_s

    @property
    def los_share(self) -> float | None:
        """Of the labelled time, if there is any."""
        return self.los_s / self.labelled_s if self.labelled_s else None

    @property
    def unlabelled_s(self) -> float:
        return max(0.0, self.seconds - self.los_s - self.nlos_s)

    @property
    def rate_hz(self) -> float:
        return self.usable / self.heard_s if self.heard_s > 0 else 0.0

    @property
    def loss(self) -> float:
        """The share of the transmitter's packets that never arrived."""
        return self.lost / (self.lost + self.usable) if self.lost else 0.0

    def after_edit(self, walk: Walk) -> "Summary":
        """Count labels and marks again, which takes no reading."""
        distances_m = walk.marks.distance_m[np.isfinite(walk.marks.distance_m)]
        return replace(
            self,
            los_s=walk.labels.seconds(Label.LOS),
            nlos_s=walk.labels.seconds(Label.NLOS),
            distance_m=_extent([distances_m.tolist()]),
            repeated_presses=tuple(walk.presses.repeats(walk.labels)),
        )


def summarise(walk: Walk) -> Summary:
    usable = with_csi = lost = 0
    any_rssi = False
    heard: Counter[int] = Counter()
    channels: set[int] = set()
    for block in blocks_without_csi(walk.packets, BLOCK_PACKETS):
        taken = block.usable
        usable += int(np.count_nonzero(taken))
        with_csi += int(np.count_nonzero(taken & block.has_csi))
        any_rssi = any_rssi or bool(np.isfinite(block.rssi_dbm[taken]).any())
        lost += int(block.header["lost"][taken].sum())
        heard.update(_counted(block.header["transmitter"]))
        channels.update(_counted(block.header["channel_mhz"][taken]))
    del heard[0]  # the address of a packet that names no transmitter
    silent_s = covered_s(gap for gap in walk.gaps if gap.stream == Stream.CSI)
    return Summary(
        walks=1,
        seconds=walk.duration_s,
        packets=len(walk.packets),
        usable=usable,
        with_csi=with_csi,
        lost=lost,
        heard_s=max(0.0, walk.duration_s - silent_s) if usable else 0.0,
        transmitters=dict(heard.most_common()),
        shape=tuple(map(int, walk.packets.largest_shape)),
        sweeps=len(walk.sweeps),
        bins=len(walk.sweeps.frequency_hz),
        range_hz=_extent([walk.sweeps.frequency_hz.tolist()]),
        gaps=walk.gaps,
        channels_mhz=tuple(sorted(channels - {0})),
        frozen=_is_frozen(walk.packets),
        lacks_rssi=usable > 0 and not any_rssi,
    ).after_edit(walk)


def _is_frozen(packets: PacketSeries) -> bool:
    """Noise changes every measurement, so only a stuck radio gives the same one far apart."""
    sample = packets[:: max(len(packets) // FROZEN_SAMPLE, FROZEN_APART)]
    measured = [iq.tobytes() for iq in sample.measured_iq[sample.usable & sample.has_csi]]
    return len(set(measured)) < len(measured)


def total(summaries: Iterable[Summary]) -> Summary:
    parts = [Summary(), *summaries]
    heard: Counter[int] = Counter()
    for part in parts:
        heard.update(part.transmitters)
    sums: dict[str, Any] = {name: sum(getattr(part, name) for part in parts) for name in _ADDED_UP}
    return Summary(
        **sums,
        transmitters=dict(heard.most_common()),
        shape=tuple(map(max, zip(*(part.shape for part in parts), strict=True))),
        bins=max(part.bins for part in parts),
        range_hz=_extent(part.range_hz for part in parts),
        distance_m=_extent(part.distance_m for part in parts),
        gaps=tuple(gap for part in parts for gap in part.gaps),
        channels_mhz=tuple(sorted({mhz for part in parts for mhz in part.channels_mhz})),
    )


def covered_s(gaps: Iterable[Gap]) -> float:
    """Give the time that one walk's gaps take up, counting overlaps once."""
    seconds = reached_s = 0.0
    for gap in sorted(gaps, key=lambda gap: gap.start_s):
        seconds += max(0.0, gap.end_s - max(gap.start_s, reached_s))
        reached_s = max(reached_s, gap.end_s)
    return seconds


def _counted(values: NDArray[np.integer[Any]]) -> dict[int, int]:
    if len(values) and (values == values[0]).all():  # the usual case needs no sorting
        return {int(values[0]): len(values)}
    distinct, counts = np.unique(values, return_counts=True)
    return dict(zip(distinct.tolist(), counts.tolist(), strict=True))


def _extent(groups: Iterable[Iterable[float] | None]) -> tuple[float, float] | None:
    values = [value for group in groups for value in group or ()]
    return (min(values), max(values)) if values else None
