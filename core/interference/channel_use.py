"""How busy and how interfered each Wi-Fi channel is, and which one to choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.charts import Table
from sightwalk.core.interference.floor import NoiseFloor
from sightwalk.core.measurements import Packets, Sweeps, Unit, to_dbm, to_mw
from sightwalk.core.measurements.channels import (
    MHZ,
    WIFI_CHANNELS,
    WIFI_WIDTHS_MHZ,
    Channel,
    WifiBand,
    is_usual,
    needs_dfs,
    wifi_channel,
    wifi_channels,
    wifi_mhz,
)
from sightwalk.core.wording import listed

GUARD_HZ = 2 * MHZ  # at each edge of a channel, where its own tones have ended
# These are judgements.
BUSY_SIGMAS, BUSY_DB = 3.5, (6.0, 14.0)  # a sample this far over the floor is busy, within these
RUINED_DB = 30.0  # interference this far over the floor costs as much as a channel always busy
DFS_COST = 0.02  # so that of two channels about as good, the one clear of radar comes first
GOOD_COST = 0.25
MAX_NAMED = 3  # in a sentence
MAX_ROWS = 13  # all of 2.4 GHz
EXPLANATION = (
    "Busy is the share of time for which anything, Wi-Fi or not, stood clear of the floor in the "
    "channel. Interference is the mean power of all but Wi-Fi at the channel's worst frequency, "
    "which in a clean channel is the floor."
)


@dataclass(frozen=True)
class ChannelUse:
    channel: Channel
    busy_share: float
    interference_dbm: float  # of all but Wi-Fi, noise included, at the channel's worst bin
    floor_dbm: float

    @property
    def cost(self) -> float:
        """Estimate the share of the channel's capacity that is lost to others."""
        spoiled = min(max(self.interference_dbm - self.floor_dbm, 0) / RUINED_DB, 1)
        return 1 - (1 - self.busy_share) * (1 - spoiled)

    @property
    def condition(self) -> str:
        """Say how busy it is, and what else is wrong if it is not good."""
        busy, over_db = f"{self.busy_share:.0%} busy", self.interference_dbm - self.floor_dbm
        if self.cost < GOOD_COST:
            return busy
        spoiled = f", with interference {over_db:.0f} dB over the floor" if over_db >= 1 else ""
        return f"{busy}{spoiled}, so not good"


class Interferer(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def band_hz(self) -> tuple[float, float]: ...


class InterferersAndChannels(Protocol):
    @property
    def interferers(self) -> Sequence[Interferer]: ...
    @property
    def channels(self) -> Sequence[ChannelUse]: ...


def covered(frequency_hz: NDArray[np.float64]) -> dict[Channel, slice]:
    """Give the 20 MHz channels that a sweep covers, each with the bins under its tones."""
    low_hz, high_hz = frequency_hz[[0, -1]]
    found = {}
    for channel in wifi_channels(low_hz, high_hz):
        if (channel.band, channel.number) == (WifiBand.GHZ_2_4, 14):  # only Japan's 802.11b has it
            continue
        bins = _bins_of(channel, frequency_hz)
        if bins.stop > bins.start and channel.within(low_hz - GUARD_HZ, high_hz + GUARD_HZ):
            found[channel] = bins
    return found


def _bins_of(channel: Channel, frequency_hz: NDArray[np.float64]) -> slice:
    edges_hz = [channel.low_hz + GUARD_HZ, channel.high_hz - GUARD_HZ]
    return slice(*np.searchsorted(frequency_hz, edges_hz).tolist())


def _is_busy(sweeps: Sweeps, floor: NoiseFloor) -> NDArray[np.bool_]:
    busy_dbm = floor.level_dbm + floor.spur_db + np.clip(BUSY_SIGMAS * floor.noise_db, *BUSY_DB)
    return np.asarray(sweeps.power_dbm > busy_dbm)


def busy_in(sweeps: Sweeps, channel: Channel) -> NDArray[np.float64]:
    """Give, for each sweep, the share of its pass over a channel for which that was busy.

    The analyzer meets each bin at another moment, so this is a share of time. It is NaN where the
    channel was not measured.
    """
    if not np.isfinite(sweeps.power_dbm).any():
        return np.full(len(sweeps), np.nan)
    bins = _bins_of(channel, sweeps.frequency_hz)
    busy = _is_busy(sweeps, NoiseFloor.under(sweeps, np.zeros(len(sweeps.frequency_hz))))
    with np.errstate(invalid="ignore"):
        return np.asarray(busy[:, bins].sum(axis=1) / np.isfinite(sweeps.power_dbm[:, bins]).sum(1))


def measure(
    channels: dict[Channel, slice],
    sweeps: Sweeps,
    floor: NoiseFloor,
    interference_mw: NDArray[np.float64],
) -> list[ChannelUse]:
    """Measure one window. A channel with most of its levels missing is not judged."""
    busy, seen = _is_busy(sweeps, floor).sum(axis=0), np.isfinite(sweeps.power_dbm).sum(axis=0)
    floor_dbm, all_dbm = float(to_dbm(floor.flat_mw)), to_dbm(interference_mw + floor.flat_mw)
    return [
        ChannelUse(
            channel,
            float(busy[bins].sum() / seen[bins].sum()),
            float(all_dbm[bins].max()),
            floor_dbm,
        )
        for channel, bins in channels.items()
        if 2 * np.count_nonzero(seen[bins]) > bins.stop - bins.start
    ]


class MeanUse:
    """The channels' use over several windows or recordings, each with a weight for its length."""

    def __init__(self) -> None:
        self._sums: dict[Channel, NDArray[np.float64]] = {}

    def add(self, uses: Sequence[ChannelUse], weight: int) -> None:
        for use in uses:
            values = np.array([1, use.busy_share, *to_mw([use.interference_dbm, use.floor_dbm])])
            self._sums[use.channel] = self._sums.get(use.channel, 0) + weight * values

    def uses(self) -> list[ChannelUse]:
        return [
            ChannelUse(channel, float(sums[1] / sums[0]), *to_dbm(sums[2:] / sums[0]).tolist())
            for channel, sums in sorted(self._sums.items(), key=lambda item: item[0].centre_mhz)
        ]


def ranked(uses: Sequence[ChannelUse], width_mhz: int = 20) -> list[ChannelUse]:
    """List the channels of one width that were measured whole, the best first."""
    by_centre = {use.channel.centre_mhz: use for use in uses}
    found = []
    for channel in (each for each in WIFI_CHANNELS if each.width_mhz == width_mhz):
        first_mhz = channel.centre_mhz - width_mhz // 2 + 10
        parts = [
            by_centre[m] for m in range(first_mhz, first_mhz + width_mhz, 20) if m in by_centre
        ]
        if len(parts) == width_mhz // 20:
            # A wide frame waits until all its parts are free, but one wide network fills them all
            # at once. The busiest part is the least that this can cost.
            busy_share = max(part.busy_share for part in parts)
            worst = max(parts, key=lambda part: part.interference_dbm)
            found.append(ChannelUse(channel, busy_share, worst.interference_dbm, worst.floor_dbm))
    found.sort(key=lambda use: (use.busy_share, use.interference_dbm))  # among the ruined ones
    return sorted(found, key=lambda use: round(use.cost + DFS_COST * needs_dfs(use.channel), 9))


def recommended(uses: Sequence[ChannelUse], width_mhz: int = 20) -> ChannelUse | None:
    """Choose the best of the channels that sites plan on, or None if the sweep covers none."""
    return next((use for use in ranked(uses, width_mhz) if is_usual(use.channel)), None)


def advice(uses: Sequence[ChannelUse]) -> str:
    """Recommend a channel in each band that was swept, and the widest that is also good."""
    lines = []
    for band in WifiBand:
        in_band = [use for use in uses if use.channel.band is band]
        if not (best := recommended(in_band)):
            continue
        rivals = sum(is_usual(use.channel) for use in in_band)
        among = f"best of {rivals} that do not overlap" if rivals > 1 else "only usual one swept"
        line = f"At {band}, use channel {_called(best.channel)}, the {among}: "
        line += f"{best.condition}."
        wider = (recommended(in_band, width_mhz) for width_mhz in WIFI_WIDTHS_MHZ[:0:-1])
        if wide := next((use.channel for use in wider if use and use.cost < GOOD_COST), None):
            line += f" For {wide.width_mhz} MHz, use {_called(wide)}."
        lines.append(line)
    return " ".join(lines)


def _called(channel: Channel) -> str:
    reach = (channel.width_mhz - 20) // 10
    numbers = f"{channel.number - reach} to {channel.number + reach}" if reach else channel.number
    return f"{numbers} (DFS)" if needs_dfs(channel) else f"{numbers}"


def channels_table(
    uses: Sequence[ChannelUse], unit: Unit = Unit.DBM, most: int | None = None
) -> Table:
    rows: list[list[str | float]] = [
        [
            _called(use.channel),
            use.channel.centre_mhz,
            f"{use.busy_share:.0%}",
            round(use.interference_dbm),
        ]
        for use in ranked(uses)[:most]
    ]
    return Table(["Channel, best first", "MHz", "Busy", f"Interference ({unit})"], rows)


def overlapping(found: InterferersAndChannels, channel: Channel) -> list[Interferer]:
    """List the interferers whose bands reach into a channel, strongest first."""
    return [each for each in found.interferers if channel.overlaps(*each.band_hz)]


def link_channel(packets: Packets, planned: int | None) -> Channel | None:
    """Give the 20 MHz channel that most of the link's packets came on, or else the planned one."""
    heard_mhz = packets.header["channel_mhz"][packets.usable]
    if heard_mhz.any():
        return wifi_channel(int(np.bincount(heard_mhz[heard_mhz > 0]).argmax()))
    return wifi_channel(wifi_mhz(planned or 0) or 0)


def link_advice(found: InterferersAndChannels, link: Channel | None) -> str:
    """Say which interferers overlap the link's own channel."""
    if link is None:
        return ""
    subject = f"The link's channel {link.number}"
    names = [each.name for each in overlapping(found, link)]
    if not names:
        swept = any(use.channel == link for use in found.channels)
        return f"{subject} is {'clear of interferers' if swept else 'not covered by this sweep'}."
    return f"{subject} is overlapped by {listed(names, MAX_NAMED)}."
