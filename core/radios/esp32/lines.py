"""From text to packets. A line has no checksum, so all that can be checked is, and a line that
fails is dropped with its cause."""

import binascii
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sightwalk.core.measurements import HEADER, Packets
from sightwalk.core.measurements.channels import wifi_mhz
from sightwalk.core.measurements.layouts import Layout, Layouts
from sightwalk.core.radios.clock import CLOCK_WRAP_US
from sightwalk.core.radios.esp32 import tones
from sightwalk.core.radios.esp32.fields import (
    CSI_TOOL,
    ESP_CSI_C5,
    FIRMWARES,
    MAC,
    Fields,
    read_fields,
)
from sightwalk.core.radios.esp32.scanning import (
    MARGIN,
    SEPARATORS,
    Places,
    ScannedText,
    count_between,
    next_of,
)
from sightwalk.core.radios.records import at_every_byte, distinct, rows_by_key, swapped

MARK = b"CSI_DATA"
MAX_RECORD_BYTES = 8192  # the longest list is 612 values, of up to 8 characters each
IDS = 2**15  # the header keeps a line's number modulo this

_HEAD = re.compile(rb"""["']? ?[,;\t|](?:["' ]?-?\d|[^\n]{0,200}?%s)""" % MAC)
_ANY_ADDRESS = re.compile(rb"[^\n]{0,200}?" + MAC)
_WITH_DECIMAL_COMMAS = re.compile(MARK + rb'"?[;\t|](?:(?!%s)[^\[\n]){,400}' % MARK)
_BASE64 = re.compile(
    rb'(%s(?:(?!%s)[^\[\n]){,300}?[,;\t|])[" ]?([A-Za-z0-9+/]{64,4096}+=*+)(?=[",;\t|\r\n])'
    % (MARK, MARK)
)
_INT8_TEXT = [b"%d" % value for value in np.arange(256, dtype=np.uint8).view(np.int8)]
# The fields of a LineKind, in its order, each with a bound on its values.
_KIND = {
    "firmware": len(FIRMWARES),
    "count": MAX_RECORD_BYTES,
    **dict.fromkeys(["sig_mode", "bandwidth", "stbc", "secondary_channel"], 4),
    "channel": 256,
    "first_word": 2,
}
_TOOL = FIRMWARES.index(CSI_TOOL)


class Refusal(NamedTuple):
    """Why lines were dropped, as in "Skipped 3 lines, for ...", and what to do."""

    cause: str
    cure: str


DAMAGED = Refusal(
    "damage (bytes that were lost, repeated or mixed with other text)",
    "Record again with Sightwalk, on a short cable, with no other program on the port.",
)
_USE_STOCK = "Use Espressif's csi_recv or ESP32-CSI-Tool, with the CSI settings that it comes with."


@dataclass(frozen=True, eq=False)
class Lines:
    """What was read from some text."""

    packets: Packets  # with no times, flags or losses
    refusals: Counter[Refusal]
    firmware: str  # of the last packet
    text: bytes
    spans: Places  # [packet, (start, end)] in the text

    def records(self) -> list[bytes]:
        return [self.text[start:end] for start, end in self.spans.tolist()]


def has_record(heard: bytes) -> bool:
    """Tell whether a record begins anywhere in this, even one that will be refused."""
    return any(_HEAD.match(record) for record in heard.split(MARK)[1:])


def split_complete(text: bytes) -> tuple[bytes, bytes]:
    """Give what can be read now, and the start of a record that must wait for more."""
    last = text.rfind(MARK, -MAX_RECORD_BYTES)
    if last >= 0 and text.find(b"]", last) < 0 and text.find(b"\n", last) < 0:
        return text[:last], text[last:]
    begun = (MARK[:size] for size in range(len(MARK) - 1, 0, -1) if text.endswith(MARK[:size]))
    return text, next(begun, b"")


def read_lines(text: bytes) -> Lines:
    lines = _read(text)
    return _read(plain) if lines.refusals and (plain := _as_printed(text)) != text else lines


def _read(text: bytes) -> Lines:
    scan = ScannedText(text := b"".join([b" " * MARGIN, text, b" " * 2 * MARGIN]))
    marks = scan.places_of("_") - MARK.index(b"_")
    marks = marks[at_every_byte(text, f"S{len(MARK)}")[marks] == MARK]
    starts, limits = marks + len(MARK), np.append(marks[1:], len(text) - MARGIN - 1)[: len(marks)]
    opens = np.minimum(next_of(scan.places_of("["), starts, len(text)), limits)
    closes = next_of(scan.others, opens + 1, len(text) - 1)
    listed = (opens < limits) & (scan.chars[closes] == ord("]"))
    listed &= (closes - marks < MAX_RECORD_BYTES) & ~count_between(
        scan.too_wide, opens, closes
    ).astype(bool)
    firsts = np.searchsorted(scan.ends, opens)
    counts = (np.searchsorted(scan.ends, closes) - firsts) * listed

    fields, known = read_fields(scan, starts, opens)
    from_tool = known & (fields["firmware"] == _TOOL) & (counts > 0)
    # That tool prints only the LLTF unless it is told otherwise, and leaves `len` as it was.
    shortened = from_tool & (counts == tones.LLTF_VALUES) & (fields["len"] > counts)
    good = known & (counts > 0) & ((counts == fields["len"]) | shortened)
    # It omits the flag too, but an invalid first word holds the frame's length.
    first_values = scan.values[firsts[from_tool]]
    fields["first_word"][from_tool] = (first_values - fields["sig_len"][from_tool]) % 256 == 0

    refusals: Counter[Refusal] = Counter()
    for row in np.flatnonzero(~good).tolist():
        record = text[starts[row] : min(limits[row], starts[row] + MAX_RECORD_BYTES)]
        if _HEAD.match(record) or _ANY_ADDRESS.match(record):  # or else it is a heading
            refusals[_refusal(record, counts[row], fields["len"][row] if known[row] else None)] += 1
    fields |= {"count": counts, "first": firsts}
    parts = list(_by_layout(fields, scan.values, np.flatnonzero(good), refusals))
    rows = np.sort(np.concatenate([np.empty(0, np.intp), *(rows for rows, _, _ in parts)]))
    firmware = FIRMWARES[fields["firmware"][rows[-1]]].name if len(rows) else ""
    packets = _packets({name: column[rows] for name, column in fields.items()}, rows, parts)
    return Lines(packets, refusals, firmware, text, np.stack([marks, closes + 1], axis=1)[rows])


def _as_printed(text: bytes) -> bytes:
    """Turn the rarer forms into the usual one: base64, and a spreadsheet's decimal commas."""
    text = _WITH_DECIMAL_COMMAS.sub(lambda head: head[0].replace(b",", b"."), text)
    return _BASE64.sub(_as_list, text)


def _as_list(record: re.Match[bytes]) -> bytes:
    try:
        data = binascii.a2b_base64(record[2], strict_mode=True)
    except binascii.Error:
        return record[0]
    return b"%s[%s]" % (record[1], b",".join([_INT8_TEXT[byte] for byte in data]))


def _refusal(record: bytes, count: int, stated: int | None) -> Refusal:
    """Tell a firmware that was changed from a line that was damaged, as far as one line can.

    `count` is of the integers in a sound list, and `stated` is `len` if the fields are sound.
    """
    head, opened, values = record.partition(b"\n")[0].partition(b"[")
    if stated and 2 * count in (stated, tones.LLTF_VALUES):
        return Refusal("one number a tone, as of amplitude or phase, in place of two", _USE_STOCK)
    if opened and count and stated is None:
        fields = 1 + max(map(head.count, SEPARATORS))
        return Refusal(f"{fields} fields unlike any known firmware's", _USE_STOCK)
    if not opened and head.count(b",") > 64:
        return Refusal("values that are not in square brackets", _USE_STOCK)
    if re.match(rb" ?(?:-?\d+\.\d+[, ]+){4}", values):
        return Refusal("decimals in place of the chip's integers", _USE_STOCK)
    return DAMAGED


_Part = tuple[NDArray[np.intp], Layout, NDArray[np.int16]]  # rows, and their [packet, tone, 2]


def _by_layout(
    fields: Fields, values: NDArray[np.int16], good: NDArray[np.intp], refusals: Counter[Refusal]
) -> Iterator[_Part]:
    keys = np.ravel_multi_index([fields[name][good] for name in _KIND], list(_KIND.values()))
    for alike in rows_by_key(keys).values():
        rows = good[alike]
        firmware, *rest = (int(fields[name][rows[0]]) for name in _KIND)
        kind = tones.LineKind(FIRMWARES[firmware], *rest)
        for field in tones.training_fields(kind):
            printed = sliding_window_view(values, kind.values)[fields["first"][rows]]
            pairs, taken = printed.view(np.int32), rows
            if field.undocumented:
                shown = field.shown_by(kind, pairs)
                pairs, taken = pairs[shown], rows[shown]
            if len(taken):
                words = pairs.take(field.positions, axis=1).view(np.uint32)  # imaginary first
                yield taken, field.layout(kind), swapped(words)[..., None].view(np.int16)
                rows = np.setdiff1d(rows, taken) if len(taken) < len(rows) else rows[:0]
        if len(rows):
            refusals[_unknown_layout(kind)] += len(rows)


def _unknown_layout(kind: tones.LineKind) -> Refusal:
    if kind.firmware is ESP_CSI_C5 and kind.values in tones.TWELVE_BIT_VALUES:
        return Refusal(
            "a C5's or C61's 12-bit LLTF, which lacks every second tone",
            "Set CSI_FORCE_LLTF to 0 in the receiver's firmware, and send 802.11n frames.",
        )
    cause = f"a list of {kind.values} values whose order of tones is not known"
    return Refusal(cause, "Use csi_recv with csi_send, at 40 MHz as they come.")


def _packets(fields: Fields, rows: NDArray[np.intp], parts: list[_Part]) -> Packets:
    if not parts:
        return Packets.empty()
    subcarriers = max((layout.subcarriers for _, layout, _ in parts), key=len)
    iq = np.zeros((len(rows), len(subcarriers), 1, 1, 2), np.int16)
    shape, index = np.ones((len(rows), 3), np.uint16), np.empty(len(rows), np.int16)
    table: dict[Layout, int] = {}
    for own_rows, layout, pairs in parts:
        at, count = np.searchsorted(rows, own_rows), len(layout.subcarriers)
        iq[at, :count, 0, 0], shape[at, 0] = pairs, count
        index[at] = table.setdefault(layout, len(table))
    rssi_dbm = fields["rssi"].astype(np.float32)[:, None]
    stated = Layouts(tuple(table), index)
    axis = np.array(subcarriers, np.int16)
    return Packets(np.zeros(len(rows)), iq, shape, rssi_dbm, axis, _header(fields), stated)


def _header(fields: Fields) -> NDArray[np.void]:
    header = np.zeros(len(fields["id"]), HEADER)
    header["arrival_s"] = np.nan
    header["clock_us"] = fields["local_timestamp"] % CLOCK_WRAP_US
    header["transmitter"] = fields["mac"]
    channels, channel_of = distinct(fields["channel"])
    header["channel_mhz"] = np.array([wifi_mhz(n) or 0 for n in channels])[channel_of]
    header["payload_bytes"] = fields["sig_len"]
    header["sequence"] = np.where(fields["firmware"] == _TOOL, -1, fields["id"] % IDS)
    header["rate"] = np.where(fields["sig_mode"] == 1, 0x80 + fields["mcs"], fields["rate"])
    header["bandwidth"] = fields["bandwidth"]
    header["noise"] = fields["noise_floor"] % 256
    return header
