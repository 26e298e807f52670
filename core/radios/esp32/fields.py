"""The fields that each firmware prints between CSI_DATA and its list of values."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_RX = (
    "rssi rate sig_mode mcs bandwidth smoothing not_sounding aggregation stbc fec_coding sgi "
    "noise_floor ampdu_cnt channel secondary_channel local_timestamp ant sig_len rx_state"
)


@dataclass(frozen=True)
class Firmware:
    """Headings vary and are printed once, so a firmware is known by its number of fields."""

    name: str
    before_mac: bytes  # a pattern, whose one group is the line's number if it has one
    after_mac: str  # the names of its numbers


_ID = rb"(-?\d{1,10}),"
ESP_CSI = Firmware("esp-csi", _ID, f"{_RX} len first_word")
ESP_CSI_C5 = Firmware(
    "esp-csi on a C5, C6 or C61",
    _ID,
    "rssi rate noise_floor fft_gain agc_gain channel local_timestamp sig_len rx_state "
    "len first_word",
)
CONSOLE_TEST = Firmware(
    "esp-csi console_test", _ID + rb"(?:[^,\]]*,){3}", f"{_RX} agc_gain fft_gain len first_word"
)
OLD_CONSOLE_TEST = Firmware(CONSOLE_TEST.name, CONSOLE_TEST.before_mac, ESP_CSI.after_mac)
CSI_TOOL = Firmware("ESP32-CSI-Tool", rb"()[A-Za-z_]+,", f"{_RX} real_time_set real_timestamp len")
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
# `firmware` indexes FIRMWARES. A field that it does not print is 0.
FIELDS = np.dtype([(name, np.int64) for name in ("firmware", "id", "mac", *RANGES)])

MAC = rb"[0-9A-Fa-f]{2}(?::[0-9A-Fa-f]{2}){5}"
_QUOTES = b"\"' "


def _pattern(firmware: Firmware) -> re.Pattern[bytes]:
    """Its groups are the line's number, the MAC address, and the fields up to any decimal one."""
    whole, decimal, rest = firmware.after_mac.partition("real_timestamp")
    numbers = rb"((?:-?\d{1,10}+,){%d})" % len(whole.split())
    last = rb"-?[\d.]+(?:[Ee][-+]?\d+)?,(\d{1,5},)" if decimal and rest else rb"()"
    return re.compile(rb',%s(%s),%s%s"?' % (firmware.before_mac, MAC, numbers, last))


_PATTERNS = [_pattern(firmware) for firmware in FIRMWARES]


def read_fields(heads: list[bytes]) -> tuple[NDArray[np.void], NDArray[np.bool_]]:
    """Give the FIELDS of each line, and whether it has all of one firmware's, within range."""
    fields, whole = np.zeros(len(heads), FIELDS), np.zeros(len(heads), bool)
    left = dict(enumerate(heads))
    for resaved in (False, True):
        if resaved:
            left = {row: as_printed(head) for row, head in left.items()}
        for number, pattern in enumerate(_PATTERNS):
            matches = zip(left, map(pattern.fullmatch, left.values()), strict=True)
            if found := {row: match.groups() for row, match in matches if match}:
                rows = list(found)
                fields[rows], whole[rows] = _numbers(number, list(found.values())), True
                left = {row: head for row, head in left.items() if row not in found}
    for name, (least, most) in RANGES.items():
        whole &= (fields[name] >= least) & (fields[name] <= most)
    return fields, whole


def as_printed(head: bytes) -> bytes:
    """Undo what a spreadsheet does: other separators, quotes, spaces, and decimal points."""
    separator = head.lstrip(_QUOTES)[:1]
    if separator not in (b",", b";", b"\t", b"|"):
        return head
    cells = (cell.strip(_QUOTES).replace(b",", b".") for cell in head.split(separator))
    return re.sub(rb"\.0+,", b",", b",".join(cells))


def _numbers(firmware: int, groups: list[tuple[bytes, ...]]) -> NDArray[np.void]:
    fields = np.zeros(len(groups), FIELDS)
    ids, macs, _, _ = zip(*groups, strict=True)
    text = b"".join([numbers + last for _, _, numbers, last in groups])
    table = np.fromstring(text[:-1], np.int64, sep=",").reshape(len(groups), -1)
    names = FIRMWARES[firmware].after_mac.replace("real_timestamp", "").split()
    for name, column in zip(names, table.T, strict=True):
        if name in RANGES:
            fields[name] = column
    addresses = {mac: int(mac.replace(b":", b""), 16) for mac in set(macs)}
    fields["mac"] = [addresses[mac] for mac in macs]
    fields["id"] = list(map(int, ids)) if ids[0] else 0
    fields["firmware"] = firmware
    return fields
