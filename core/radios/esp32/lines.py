"""From text to packets. A line has no checksum, so all that can be checked is, and a line that
fails is dropped with its cause."""

import binascii
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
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
    as_printed,
    read_fields,
)
from sightwalk.core.radios.esp32.integers import IntegerLists, read_integers
from sightwalk.core.radios.records import distinct

MARK = b"CSI_DATA"
MAX_RECORD_BYTES = 8192  # the longest list is 612 values, of up to 8 characters each
IDS = 2**15  # the header keeps a line's number modulo this

_HEAD = re.compile(rb"""["']? ?[,;\t|](?:["' ]?-?\d|[^\n]{0,200}?%s)""" % MAC)
_BASE64 = re.compile(rb'([^\n]{,300}?[,;\t|])[" ]?([A-Za-z0-9+/]{64,4096}+=*+)[",;\t|\r\n]')
_SHORTEST_BASE64_RECORD = 160  # bytes
_INT8_TEXT = [b"%d" % value for value in np.arange(256, dtype=np.uint8).view(np.int8)]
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
    """What was read from some records."""

    packets: Packets  # with no times, flags or losses
    rows: NDArray[np.intp]  # [packet], among the records
    refusals: Counter[Refusal]
    firmware: str  # of the last packet


def has_record(heard: bytes) -> bool:
    """Tell whether a record begins anywhere in this, even one that will be refused."""
    return any(_HEAD.match(record) for record in heard.split(MARK)[1:])


def split_records(text: bytes) -> tuple[list[bytes], bytes]:
    """Give what follows each MARK, and what must wait for more."""
    before, *records = text.split(MARK)
    last = records[-1] if records else before
    if records and b"]" not in last and b"\n" not in last and len(last) < MAX_RECORD_BYTES:
        return records[:-1], MARK + last
    begun = next((MARK[:n] for n in range(len(MARK) - 1, 0, -1) if last.endswith(MARK[:n])), b"")
    return records, begun


def read_lines(records: Sequence[bytes]) -> Lines:
    heads, lists = zip(*map(_head_and_list, records), strict=True) if records else ((), ())
    fields, whole = read_fields(list(heads))
    values = read_integers(lists)
    from_tool = fields["firmware"] == _TOOL
    # That tool prints only the LLTF unless it is told otherwise, and leaves `len` as it was.
    shortened = from_tool & (values.counts == tones.LLTF_VALUES) & (fields["len"] > values.counts)
    good = whole & (values.counts > 0) & ((values.counts == fields["len"]) | shortened)
    refusals = Counter(
        _refusal(records[row], heads[row], int(values.counts[row]), fields[row], whole[row])
        for row in np.flatnonzero(~good).tolist()
        if _HEAD.match(records[row])  # or else it is a heading
    )
    # It omits the flag too, but an invalid first word holds the frame's length.
    tool = np.flatnonzero(from_tool & good)
    first = values.values[values.starts[tool]]
    fields["first_word"][tool] = (first - fields["sig_len"][tool]) % 256 == 0
    parts = list(_by_layout(fields, values, np.flatnonzero(good), refusals))
    rows = np.sort(np.concatenate([np.empty(0, np.intp), *(rows for rows, _, _ in parts)]))
    firmware = FIRMWARES[fields["firmware"][rows[-1]]].name if len(rows) else ""
    return Lines(_packets(fields[rows], rows, parts), rows, refusals, firmware)


def _head_and_list(record: bytes) -> tuple[bytes, bytes]:
    head, _, rest = record.partition(b"[")
    # console_test's other form has no brackets, so any that follow are of something else.
    if len(head) > _SHORTEST_BASE64_RECORD and (encoded := _BASE64.match(record)):
        with suppress(binascii.Error):
            data = binascii.a2b_base64(encoded[2], strict_mode=True)
            return encoded[1], b",".join([_INT8_TEXT[byte] for byte in data])
    values, closed, _ = rest.partition(b"]")
    if closed and len(head) + len(values) < MAX_RECORD_BYTES and b"\n" not in head:
        return head, values
    return b"", b""


def _refusal(record: bytes, head: bytes, count: int, fields: np.void, whole: bool) -> Refusal:
    """Tell a firmware that was changed from a line that was damaged, as far as one line can."""
    if whole and count and 2 * count in (fields["len"], tones.LLTF_VALUES):
        return Refusal("one number a tone, as of amplitude or phase, in place of two", _USE_STOCK)
    if count and not whole:
        cause = f"{as_printed(head).count(b',') + 1} fields unlike any known firmware's"
        return Refusal(cause, _USE_STOCK)
    line = record[:MAX_RECORD_BYTES].partition(b"\n")[0]
    if not head and b"[" not in line and line.count(b",") > 64:
        return Refusal("values that are not in square brackets", _USE_STOCK)
    if head and not count and re.search(rb"\d\.\d+[, ]+-?\d+\.\d", line[len(head) :]):
        return Refusal("decimals in place of the chip's integers", _USE_STOCK)
    return DAMAGED


_Part = tuple[NDArray[np.intp], Layout, NDArray[np.int16]]  # rows, and their [packet, tone, 2]


def _by_layout(
    fields: NDArray[np.void],
    values: IntegerLists,
    good: NDArray[np.intp],
    refusals: Counter[Refusal],
) -> Iterator[_Part]:
    names = ("sig_mode", "bandwidth", "stbc", "secondary_channel", "channel", "first_word")
    columns = [fields["firmware"], values.counts, *(fields[name] for name in names)]
    kinds = np.stack(columns, axis=1).astype(np.int16)[good]
    keys = kinds.view(f"V{kinds.itemsize * len(columns)}")[:, 0]
    _, firsts, kind_of = np.unique(keys, return_index=True, return_inverse=True)
    for number, (firmware, *rest) in enumerate(kinds[firsts].tolist()):
        kind, rows = tones.LineKind(FIRMWARES[firmware], *rest), good[kind_of == number]
        for field in tones.training_fields(kind):
            printed = sliding_window_view(values.values, kind.values)[values.starts[rows]]
            fits = np.ones(len(rows), bool)
            if field.undocumented:
                fits = field.shown_by(kind, printed.reshape(len(rows), kind.values // 2, 2))
            if fits.any():
                swapped = 2 * field.positions[:, None] + [1, 0]  # imaginary is printed first
                yield rows[fits], field.layout(kind), printed.take(swapped, axis=1)[fits]
            rows = rows[~fits]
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


def _packets(fields: NDArray[np.void], rows: NDArray[np.intp], parts: list[_Part]) -> Packets:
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


def _header(fields: NDArray[np.void]) -> NDArray[np.void]:
    header = np.zeros(len(fields), HEADER)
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
