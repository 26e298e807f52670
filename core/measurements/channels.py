"""The channels of Wi-Fi (IEEE 802.11, annex E) and of Zigbee (IEEE 802.15.4)."""

from dataclasses import dataclass
from enum import StrEnum

MHZ = 1e6


class WifiBand(StrEnum):
    GHZ_2_4 = "2.4 GHz"
    GHZ_5 = "5 GHz"
    GHZ_6 = "6 GHz"


@dataclass(frozen=True)
class Channel:
    """A channel wider than 20 MHz has the number of its centre, as 42 is for 36 to 48."""

    band: WifiBand
    number: int
    centre_mhz: int
    width_mhz: int = 20

    @property
    def centre_hz(self) -> float:
        return self.centre_mhz * MHZ

    @property
    def low_hz(self) -> float:
        return (self.centre_mhz - self.width_mhz / 2) * MHZ

    @property
    def high_hz(self) -> float:
        return (self.centre_mhz + self.width_mhz / 2) * MHZ

    def overlaps(self, low_hz: float, high_hz: float) -> bool:
        return low_hz < self.high_hz and high_hz > self.low_hz

    def within(self, low_hz: float, high_hz: float) -> bool:
        return low_hz <= self.low_hz and self.high_hz <= high_hz


# Each band counts in steps of 5 MHz from its channel 0, but for one channel in two of them.
_ZERO_MHZ = {WifiBand.GHZ_2_4: 2407, WifiBand.GHZ_5: 5000, WifiBand.GHZ_6: 5950}
_ODD_MHZ = {(WifiBand.GHZ_2_4, 14): 2484, (WifiBand.GHZ_6, 2): 5935}
_NUMBERS = {
    WifiBand.GHZ_2_4: range(1, 15),
    WifiBand.GHZ_5: range(32, 178),
    WifiBand.GHZ_6: range(1, 234),
}
# The runs of 20 MHz channels that lie edge to edge. Wider ones are cut from the start of each.
_RUNS = [
    (WifiBand.GHZ_5, range(36, 65, 4)),
    (WifiBand.GHZ_5, range(100, 145, 4)),
    (WifiBand.GHZ_5, range(149, 178, 4)),
    (WifiBand.GHZ_6, range(1, 234, 4)),
]
WIFI_WIDTHS_MHZ = (20, 40, 80, 160)


def wifi_mhz(number: int, band: WifiBand | None = None) -> int | None:
    """Give a channel's centre, or None if there is no such channel.

    6 GHz uses the other bands' numbers again, so a bare number is of 2.4 or 5 GHz.
    """
    for each in [band] if band else [WifiBand.GHZ_2_4, WifiBand.GHZ_5]:
        if number in _NUMBERS[each]:
            return _ODD_MHZ.get((each, number), _ZERO_MHZ[each] + 5 * number)
    return None


def wifi_channel(centre_mhz: int, width_mhz: int = 20) -> Channel | None:
    """Give the channel that has this centre, or None if there is none."""
    for band, numbers in _NUMBERS.items():
        for number in numbers:
            if wifi_mhz(number, band) == centre_mhz:
                return Channel(band, number, centre_mhz, width_mhz)
    return None


def _wifi(band: WifiBand, number: int, width_mhz: int) -> Channel:
    return Channel(band, number, wifi_mhz(number, band) or 0, width_mhz)


WIFI_CHANNELS = (
    *(_wifi(WifiBand.GHZ_2_4, number, 20) for number in range(1, 15)),
    *(_wifi(WifiBand.GHZ_2_4, number, 40) for number in range(3, 12)),
    *(
        _wifi(band, (run[first] + run[first + width_mhz // 20 - 1]) // 2, width_mhz)
        for band, run in _RUNS
        for width_mhz in WIFI_WIDTHS_MHZ
        for first in range(0, len(run) - width_mhz // 20 + 1, width_mhz // 20)
    ),
)
ZIGBEE_CHANNELS = tuple(
    Channel(WifiBand.GHZ_2_4, number, 2350 + 5 * number, 2) for number in range(11, 27)
)


def wifi_channels(low_hz: float, high_hz: float, width_mhz: int = 20) -> list[Channel]:
    """List the channels of one width whose centres lie in a range, from the lowest up."""
    return [
        channel
        for channel in WIFI_CHANNELS
        if channel.width_mhz == width_mhz and low_hz <= channel.centre_hz <= high_hz
    ]


def is_usual(channel: Channel) -> bool:
    """Tell whether sites plan on a channel. At 2.4 GHz only 1, 6 and 11 clear each other."""
    if channel.band is WifiBand.GHZ_2_4:
        return channel.width_mhz == 20 and channel.number in {1, 6, 11}
    # Few countries and clients have those over 165.
    return channel.band is WifiBand.GHZ_6 or channel.high_hz <= 5835 * MHZ


def needs_dfs(channel: Channel) -> bool:
    """Tell whether a channel is shared with radar, which an access point must give way to."""
    return channel.overlaps(5250 * MHZ, 5725 * MHZ)
