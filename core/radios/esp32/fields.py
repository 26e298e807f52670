"""The fields that each firmware prints between CSI_DATA and its list of values."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.radios.esp32.scanning import Places, ScannedText, count_between
from sightwalk.core.radios.records import addresses, gather

_RX = (
    "rssi rate sig_mode mcs bandwidth smoothing not_sounding aggregation stbc fec_coding sgi "
    "noise_floor ampdu_cnt channel secondary_channel local_timestamp ant sig_len rx_state"
)


@dataclass(frozen=True)
class Firmware:
    """Headings vary and are printed once, so a firmware is known by its number of fields."""

    name: str
    before_mac: int  # fields
    after_mac: str  # the names of its numbers
    numbers_lines: bool = True  # in its first field


ESP_CSI = Firmware("esp-csi", 1, f"{_RX} len first_word")
ESP_CSI_C5 = Firmware(
    "esp-csi on a C5, C6 or C61",
    1,
    "rssi rate noise_floor fft_gain agc_gain channel local_timestamp sig_len rx_state "
    "len first_word",
)
CONSOLE_TEST = Firmware("esp-csi console_test", 4, f"{_RX} agc_gain fft_gain len first_word")
OLD_CONSOLE_TEST = Firmware(CONSOLE_TEST.name, 4, ESP_CSI.after_mac)
CSI_TOOL = Firmware(
    "ESP32-CSI-Tool", 1, f"{_RX} real_time_set real_timestamp len", numbers_lines=False
)
FIRMWARES = (ESP_CSI, CSI_TOOL, ESP_CSI_C5, CONSOLE_TEST, OLD_CONSOLE_TEST)

# The fields that are used, each with the range outside which its line must be damaged.
RANGES = {
    "rssi": (-128, 20),
    "rate": (0, 255),
    "sig_mode": (0, 3),
    "mcs": (0, 127),
    "bandwidth": (0, 1),
    "stbc": (0, 3),
    "noise_floor": (-128, 255),  # some print it unsigned
    "channel": (0, 255),
    "secondary_channel": (0, 2),
    "local_timestamp": (-(2**31), 2**32 - 1),  # esp-csi prints it signed
    "sig_len": (0, 2**16 - 1),
    "len": (0, 2**16 - 1),
    "first_word": (0, 1),
}
_WIDE = ("local_timestamp", "sig_len")

MAC = rb"[0-9A-Fa-f]{2}(?::[0-9A-Fa-f]{2}){5}"
_MAC_BYTES = 17
_MAX_BEFORE_MAC_BYTES = 128
_NOT_HEX = 16
_HEX = np.full(256, _NOT_HEX, np.uint8)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]

# Those of RANGES, with `id`, `mac`, and `firmware` as an index. One that is not printed is 0.
Fields = dict[str, NDArray[np.int64]]


def read_fields(
    scan: ScannedText, starts: Places, ends: Places
) -> tuple[Fields, NDArray[np.bool_]]:
    """Read the text between each CSI_DATA and its bracket, and say which are a firmware's."""
    colons = scan.places_of(":")
    mac_ends = np.append(0, colons)[np.searchsorted(colons, ends)] + 3
    mac_starts = np.maximum(mac_ends - _MAC_BYTES, 0)
    macs, sound = _addresses(scan, mac_starts)
    sound &= (starts < mac_starts) & (mac_starts - starts < _MAX_BEFORE_MAC_BYTES)
    points = count_between(scan.places_of("."), mac_ends, ends)
    sound &= count_between(scan.others, mac_ends, ends) == points
    before_mac = _count_fields(scan, starts, np.where(sound, mac_starts, starts))
    first, own, after_mac, last = np.searchsorted(scan.ends, [starts, mac_starts, mac_ends, ends])

    fields = {name: np.zeros(len(starts), np.int64) for name in ("firmware", "id", *RANGES)}
    known = np.zeros(len(starts), bool)
    for number, firmware in enumerate(FIRMWARES):
        names = firmware.after_mac.split()
        fits = sound & (before_mac == firmware.before_mac) & (last - after_mac == len(names))
        if not len(rows := np.flatnonzero(fits & ((own > first) == firmware.numbers_lines))):
            continue
        known[rows], fields["firmware"][rows] = True, number
        fields["id"][rows] = scan.exact(first[rows]) * firmware.numbers_lines
        # A spreadsheet may write 384 as 384.0, but 859.517 has its thousands marked.
        integers_end = scan.ends[after_mac[rows] + names.index("rx_state")]
        known[rows] &= count_between(scan.decimals, mac_ends[rows], integers_end) == 0
        for name in RANGES.keys() & names:
            at = after_mac[rows] + names.index(name)
            values = scan.exact(at) if name in _WIDE else scan.values.take(at)
            fields[name][rows] = values
            known[rows[(values < RANGES[name][0]) | (values > RANGES[name][1])]] = False
    return fields | {"mac": macs}, known


def _addresses(scan: ScannedText, starts: Places) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Give the MAC address at each place, and whether there is one."""
    text = gather(scan.text, starts, _MAC_BYTES)
    changes = np.ones(len(text), bool)  # most lines have the address of the one before
    whole = text.view(f"S{_MAC_BYTES}")[:, 0]
    changes[1:] = whole[1:] != whole[:-1]
    text, run = text[changes], changes.cumsum() - 1
    high, low = _HEX[text[:, 0::3]], _HEX[text[:, 1::3]]
    sound = ((high | low) < _NOT_HEX).all(axis=1) & (text[:, 2::3] == ord(":")).all(axis=1)
    return addresses(high << 4 | low).astype(np.int64)[run], sound[run]


def _count_fields(scan: ScannedText, starts: Places, ends: Places) -> NDArray[np.intp]:
    """Count the cells of one line. Its separator follows the mark, and any quote or space."""
    separator = scan.chars[starts + np.isin(scan.chars[starts], list(b'" '))]
    counts, one_line = np.full(len(starts), -1), np.ones(len(starts), bool)
    for step in range((ends - starts).max(initial=0)):
        char = scan.chars.take(starts + step, mode="clip") * (step < ends - starts)
        counts += char == separator
        one_line &= (char != ord("\n")) & (char != ord("]"))
    return np.where(one_line, counts, -1)
