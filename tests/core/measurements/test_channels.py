import pytest

from sightwalk.core.measurements.channels import (
    WIFI_CHANNELS,
    ZIGBEE_CHANNELS,
    WifiBand,
    is_usual,
    needs_dfs,
    wifi_channel,
    wifi_channels,
    wifi_mhz,
)


@pytest.mark.parametrize(
    ("number", "band", "mhz"),
    [
        (1, None, 2412),
        (13, None, 2472),
        (14, None, 2484),
        (36, None, 5180),
        (165, None, 5825),
        (1, WifiBand.GHZ_6, 5955),
        (2, WifiBand.GHZ_6, 5935),
        (233, WifiBand.GHZ_6, 7115),
    ],
)
def test_numbers_and_centres_convert_both_ways(number, band, mhz):
    assert wifi_mhz(number, band) == mhz
    assert wifi_channel(mhz).number == number


def test_what_is_no_channel_is_none():
    assert [wifi_mhz(0), wifi_mhz(20), wifi_mhz(2412), wifi_channel(2413)] == [None] * 4


def test_wide_channels_are_those_of_the_standard():
    def numbers(width_mhz, low_hz=5e9, high_hz=5.9e9):
        return [channel.number for channel in wifi_channels(low_hz, high_hz, width_mhz)]

    assert numbers(40) == [38, 46, 54, 62, 102, 110, 118, 126, 134, 142, 151, 159, 167, 175]
    assert numbers(80) == [42, 58, 106, 122, 138, 155, 171]
    assert numbers(160) == [50, 114, 163]
    assert [len(numbers(width, 5.9e9, 7.2e9)) for width in (20, 40, 80, 160)] == [59, 29, 14, 7]


def test_usual_channels_of_one_width_do_not_overlap():
    usual = [each for each in WIFI_CHANNELS if is_usual(each) and each.width_mhz == 20]
    assert all(sum(a.overlaps(b.low_hz, b.high_hz) for b in usual) == 1 for a in usual)


def test_radar_shares_channels_52_to_144():
    shared = [each.number for each in wifi_channels(2e9, 8e9) if needs_dfs(each)]
    assert shared == [*range(52, 65, 4), *range(100, 145, 4)]


def test_zigbee_runs_from_2405_to_2480():
    assert [(c.number, c.centre_mhz) for c in ZIGBEE_CHANNELS[::15]] == [(11, 2405), (26, 2480)]
