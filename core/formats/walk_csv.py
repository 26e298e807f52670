"""Sightwalk's own CSV: a row for each packet, or a row for each sweep."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays.checked import (
    checked_array,
    checked_layout,
    checked_packets,
    checked_sweeps,
    labels_of_rows,
    spooled_levels,
)
from sightwalk.core.formats.sidecars import STREAM_COLUMNS, label_of
from sightwalk.core.formats.text.cells import Row
from sightwalk.core.formats.text.columns import UNCALIBRATED
from sightwalk.core.formats.text.tables import TableFile, heading, places_of
from sightwalk.core.formats.text.writing import numeric_rows, small_table, text_cells, text_of
from sightwalk.core.measurements import (
    HEADER,
    HEADER_FIELDS,
    Layout,
    Layouts,
    Packets,
    PacketSeries,
    Sweeps,
    Unit,
    Walk,
    blocks,
    format_address,
    info_from_stored,
    info_to_attributes,
    parse_address,
)
from sightwalk.core.measurements.layouts import UNKNOWN
from sightwalk.core.measurements.limits import (
    MAX_ANTENNAS,
    MAX_LAYOUTS,
    MAX_TONES,
    check_limit,
    duration_of,
)
from sightwalk.core.measurements.packets import layouts_to_state

_LABEL_WORDS = np.array([b"NLOS", b"LOS", b""])
_LABELS = {"NLOS": 0, "LOS": 1, "nan": -1}
_NUMBERS_IN_HEADER = [name for name in HEADER_FIELDS if name != "transmitter"]
_PACKET_COLUMNS = (
    *STREAM_COLUMNS,
    "transmitter",
    *(
        f"{name}_{part}" if HEADER[name].shape else name
        for name in _NUMBERS_IN_HEADER
        for part in range(max(HEADER[name].shape, default=1))
    ),
    *("tones", "rx", "streams"),
)
# These follow the CSI, where a packet's number of tones does not tell its layout.
_TONE_LISTS = "subcarriers", "unmeasured"  # text, as in "m26..m1 p1..p26", or _NO_TONES
_LAYOUT_COLUMNS = *_TONE_LISTS, "spacing_hz", "centre_mhz"
_NO_TONES = "none"
# Columns that come last, where the walk has a value for them, and their fields of WalkInfo.
_INFO_COLUMNS = {
    name: name for name in ("radio", "marks_from", "floor", "floor_width_m", "marks_follow_route")
}
_INFO_COLUMNS |= {"chosen_transmitter": "transmitter"}
_CELLS_AT_ONCE = 2**18


def packet_table(walk: Walk) -> Iterator[bytes]:
    _, rx, streams = walk.packets.largest_shape
    columns = _packet_columns(walk.packets.subcarriers.tolist(), rx, streams, walk.info.rssi_unit)
    is_stated = bool(layouts_to_state(walk.packets))
    header, about = _header_and_ending(walk, [*columns, *_LAYOUT_COLUMNS * is_stated])
    yield header
    for block in blocks(walk.packets, _CELLS_AT_ONCE // len(columns) + 1, stage="Writing"):
        addresses, sender = np.unique(block.header["transmitter"], return_inverse=True)
        yield numeric_rows(
            [
                *_common(walk, block.time_s),
                np.array(list(map(format_address, addresses)), "S")[sender],
                *(block.header[name] for name in _NUMBERS_IN_HEADER),
                *(block.shape, block.rssi_dbm, block.iq),
                *(_layout_cells(block.layouts) if is_stated else ()),
            ],
            about,
        )


def sweep_table(walk: Walk) -> Iterator[bytes]:
    listed = (np.format_float_positional(hz, trim="-") for hz in walk.sweeps.frequency_hz)
    columns = [*STREAM_COLUMNS, *(f"{walk.info.spectrum_unit.lower()}_at_{hz}_hz" for hz in listed)]
    header, about = _header_and_ending(walk, columns)
    yield header
    for block in blocks(walk.sweeps, _CELLS_AT_ONCE // len(columns) + 1, stage="Writing"):
        yield numeric_rows([*_common(walk, block.time_s), block.power_dbm], about)


def is_walk_csv(table: TableFile) -> bool:
    return table.find_header(*STREAM_COLUMNS) is not None


def read_walk_csv(table: TableFile) -> Walk:
    header = table.find_header(*STREAM_COLUMNS)
    assert header is not None
    bins = _bins(header)
    subcarriers, rx, streams = _axes(header)
    is_uncalibrated = any(heading(cell).startswith(("dbat", "rssidbrx")) for cell in header.cells)
    unit = Unit.DB if is_uncalibrated else Unit.DBM
    names = STREAM_COLUMNS if bins else _packet_columns(subcarriers, rx, streams, unit)
    is_stated = not bins and _TONE_LISTS[0] in map(heading, header.cells)
    places = places_of(header, [*names, *_LAYOUT_COLUMNS * is_stated]) + list(bins.values())
    tone_lists = _ToneLists() if is_stated else None
    commons = []

    def values() -> Iterator[NDArray[np.float64]]:
        for block in _numeric_blocks(table, header, places, tone_lists, of_packets=not bins):
            commons.append(block[:, : len(STREAM_COLUMNS)].copy())
            yield block

    packets: PacketSeries = Packets.empty()
    if bins:
        levels = spooled_levels((block[:, len(STREAM_COLUMNS) :] for block in values()), len(bins))
    else:
        packets = checked_packets(
            _packets(block, subcarriers, rx, streams, tone_lists) for block in values()
        )
    if not commons:
        raise FormatError("it has a header but no values. Export it again.")
    time_s, los, _, simulated = np.concatenate(commons).T.copy()
    about = _stored_info(table, header) | {"spectrum_unit" if bins else "rssi_unit": unit}
    about |= {"simulated": (simulated == 1).any(), "warnings": [UNCALIBRATED] * is_uncalibrated}
    try:
        info = info_from_stored(about)
    except ValueError as error:
        raise FormatError(
            f"its marks_from, floor_width_m or chosen_transmitter is wrong: {error}"
        ) from None
    sweeps = checked_sweeps(time_s, list(bins), levels.blocks()) if bins else Sweeps.empty()
    end_s = duration_of(time_s)
    return Walk(end_s, packets, sweeps, labels_of_rows(time_s, los.astype("i1"), end_s), info=info)


def _header_and_ending(walk: Walk, columns: list[str]) -> tuple[bytes, bytes]:
    """Give the header, and the cells that end every row: what the walk says of itself."""
    stored = info_to_attributes(walk.info)
    about = {column: str(stored[field]) for column, field in _INFO_COLUMNS.items() if stored[field]}
    cells = text_cells(about.values())
    header = small_table([*columns, *about], [])
    return header if cells.isascii() else BOM_UTF8 + header, cells


def _stored_info(table: TableFile, header: Row) -> dict[str, Any]:
    first = next(table.rows(header))
    cells = dict(zip(map(heading, header.cells), first.cells, strict=False))
    stored = {
        field: text_of(cells.get(heading(column), "")) for column, field in _INFO_COLUMNS.items()
    }
    follows = stored["marks_follow_route"].lower() not in ("", "0", "false")
    width = stored["floor_width_m"].replace(",", ".")  # as a spreadsheet may have saved it
    return stored | {
        "radio": stored["radio"].lower(),
        "marks_follow_route": follows,
        "floor_width_m": width,
    }


def _packet_columns(subcarriers: Sequence[int], rx: int, streams: int, unit: Unit) -> list[str]:
    samples = product(map(_tone_name, subcarriers), range(rx), range(streams), ("re", "im"))
    return [
        *_PACKET_COLUMNS,
        *(f"rssi_{unit.lower()}_rx{chain}" for chain in range(rx)),
        *(f"{part}_{tone}_rx{chain}_s{stream}" for tone, chain, stream, part in samples),
    ]


def _tone_name(tone: int) -> str:
    """-27 is m27 and +27 is p27: a name in R and MATLAB, and no formula in a spreadsheet."""
    return f"m{-tone}" if tone < 0 else f"p{tone}"


def _tone_number(name: str) -> int:
    return int(name.replace("m", "-").replace("p", ""))


@lru_cache(maxsize=256)
def _tone_list(tones: tuple[int, ...]) -> str:
    runs = np.split(tones, np.flatnonzero(np.diff(tones) != 1) + 1) if tones else []
    ends = (dict.fromkeys(run[[0, -1]].tolist()) for run in runs)
    return " ".join("..".join(map(_tone_name, each)) for each in ends) or _NO_TONES


def _layout_cells(layouts: Layouts) -> list[NDArray[Any]]:
    table = *layouts.table, Layout((), 0)  # the last is of the packets with no CSI
    columns = [
        np.array([_tone_list(each.subcarriers) for each in table], "S"),
        np.array([_tone_list(each.unmeasured) for each in table], "S"),
        np.array([each.spacing_hz for each in table]),
        np.array([each.centre_hz / 1e6 for each in table]),
    ]
    return [column[layouts.index] for column in columns]


class _ToneLists:
    """Numbers the lists of tones in a file, so that they are read with its other numbers."""

    def __init__(self) -> None:
        self._lists: list[tuple[int, ...]] = []
        self.number_of = cache(self._added)

    def _added(self, text: str) -> int:
        check_limit(len(self._lists) // 2, MAX_LAYOUTS, "layouts")
        tones: list[int] = []
        for run in text.lower().replace(_NO_TONES, "").split():
            if not (ends := re.fullmatch(r"([mp]\d{1,4})(?:\.\.([mp]\d{1,4}))?", run, re.A)):
                raise FormatError(f"{run[:20]!r} names no tones. Write them like m26..m1 p1..p26.")
            tones += range(_tone_number(ends[1]), _tone_number(ends[2] or ends[1]) + 1)
            check_limit(len(tones), MAX_TONES, "tones")
        self._lists.append(tuple(tones))
        return len(self._lists) - 1

    def layouts(self, cells: NDArray[np.float64]) -> Layouts:
        """Take [row, _LAYOUT_COLUMNS]."""
        if not np.isfinite(cells).all():
            raise FormatError("a row has no subcarriers, spacing or centre. Correct or remove it.")
        distinct, index = np.unique(cells, axis=0, return_inverse=True)
        table = [
            Layout(
                self._lists[int(tones)],
                spacing_hz,
                float(round(mhz * 1e6)),
                self._lists[int(lacking)],
            )
            for tones, lacking, spacing_hz, mhz in distinct.tolist()
        ]
        real = tuple(dict.fromkeys(checked_layout(each) for each in table if each.subcarriers))
        numbers = [real.index(each) if each.subcarriers else UNKNOWN for each in table]
        return Layouts(real, np.array(numbers, np.int16)[index])


def _common(walk: Walk, time_s: NDArray[np.float64]) -> list[NDArray[Any]]:
    distance_m = np.round(walk.marks.distance_at(time_s), 3)
    simulated = np.full(len(time_s), int(walk.info.simulated))
    return [time_s, _LABEL_WORDS[walk.labels.at(time_s)], distance_m, simulated]


def _numeric_blocks(
    table: TableFile,
    header: Row,
    places: list[int],
    tone_lists: _ToneLists | None,
    *,
    of_packets: bool,
) -> Iterator[NDArray[Any]]:
    """Yield [row, column], with labels, addresses and tones as the numbers that stand for them."""
    width = len(places)
    worded: dict[int, Callable[[str], float]] = {}  # by their place in a row
    if of_packets:
        worded[len(STREAM_COLUMNS)] = cache(parse_address)
    if tone_lists:
        first = width - len(_LAYOUT_COLUMNS)
        worded |= dict.fromkeys(range(first, first + len(_TONE_LISTS)), tone_lists.number_of)

    def numbers(row: Row) -> list[float]:
        if len(row.cells) <= max(worded, default=len(STREAM_COLUMNS) - 1):
            raise row.fault("the row ends too soon. Correct or remove it.")
        row.cells[1] = str(label_of(table, row, 1).value)
        for place, number_of in worded.items():
            row.cells[place] = str(number_of(row.cells[place]))
        return table.numbers(row) + [np.nan] * (width - len(row.cells))

    converters: dict[int | str, Callable[[str], float]] = {places[1]: _LABELS.__getitem__}
    converters |= {places[place]: number_of for place, number_of in worded.items()}
    for batch in table.batches(header):
        if (block := batch.numbers(len(header.cells), places, converters)) is None:
            rows = (row for row in table.arranged(header, places, batch.rows) if row.cells)
            block = np.array(list(map(numbers, rows)))
        if len(block):
            yield block


def _bins(header: Row) -> dict[float, int]:
    """Give the column of each frequency, lowest first."""
    pattern = re.compile(r"\s*dbm?.?at.?(\d{1,15}(?:\.\d+)?)\W*_?hz\W*", re.I | re.A)
    found = enumerate(map(pattern.fullmatch, header.cells))
    return dict(sorted((float(match[1]), place) for place, match in found if match))


def _packets(
    values: NDArray[np.float64],
    subcarriers: list[int],
    rx: int,
    streams: int,
    tone_lists: _ToneLists | None,
) -> Packets:
    count = len(values)
    at = len(STREAM_COLUMNS)

    def take(name: str, dtype: Any, *shape: int) -> NDArray[Any]:
        nonlocal at
        first, at = at, at + int(np.prod(shape))
        columns = values[:, first:at].reshape(count, *shape)
        return checked_array({name: columns}, name, dtype, columns.shape)

    fields = np.zeros(count, HEADER)
    for name in ("transmitter", *_NUMBERS_IN_HEADER):
        fields[name] = take(name, HEADER[name].base, *HEADER[name].shape)
    shape, rssi_dbm = take("shape", np.uint16, 3), take("rssi_dbm", np.float32, rx)
    iq = take("the CSI", np.int16, len(subcarriers), rx, streams, 2)
    stated = tone_lists.layouts(values[:, at:]) if tone_lists else None
    return Packets(
        values[:, 0].copy(), iq, shape, rssi_dbm, np.array(subcarriers, "i2"), fields, stated
    )


def _axes(header: Row) -> tuple[list[int], int, int]:
    """Read the subcarriers, antennas and streams back from the headings."""
    headings = " ".join(map(heading, header.cells))
    samples = re.findall(r"\bre([mp]\d{1,4})rx\d{1,2}s(\d{1,2})\b", headings)
    subcarriers = sorted({_tone_number(tone) for tone, _ in samples})
    rx, streams = len(re.findall(r"\brssidbm?rx\d+\b", headings)), len({s for _, s in samples})
    check_limit(max(rx, streams), MAX_ANTENNAS, "antennas")
    return subcarriers, rx, streams
