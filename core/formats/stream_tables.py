"""Sightwalk's own CSV: a row for each packet, or a row for each sweep."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.checked import checked_array, checked_packets, labels_of_rows
from sightwalk.core.formats.csv_writing import numeric_rows, small_table
from sightwalk.core.formats.limits import MAX_ANTENNAS, MAX_ARRAY_BYTES, check_limit
from sightwalk.core.formats.sidecars import label_of, sidecars_end_s
from sightwalk.core.formats.spectrum.assembly import checked_sweeps
from sightwalk.core.formats.tables import Row, Table, heading, places_of
from sightwalk.core.formats.timeline import duration_of
from sightwalk.core.measurements import (
    HEADER,
    Packets,
    Walk,
    WalkInfo,
    blocks,
    format_address,
    parse_address,
)

_COMMON = ("time_s", "label", "distance_m", "simulated")
_LABEL_WORDS = np.array([b"NLOS", b"LOS", b""])
_NUMBERS_IN_HEADER = [name for name in HEADER.names or () if name != "transmitter"]
_PACKET_COLUMNS = (
    *_COMMON,
    "transmitter",
    *(
        f"{name}_{part}" if HEADER[name].shape else name
        for name in _NUMBERS_IN_HEADER
        for part in range(max(HEADER[name].shape, default=1))
    ),
    *("tones", "rx", "streams"),
)
_CELLS_AT_ONCE = 2**18


def packet_table(walk: Walk) -> Iterator[bytes]:
    _, rx, streams = walk.packets.largest_shape
    columns = _packet_columns(walk.packets.subcarriers.tolist(), rx, streams)
    yield small_table(columns, [])
    for block in blocks(walk.packets, _CELLS_AT_ONCE // len(columns) + 1):
        addresses, sender = np.unique(block.header["transmitter"], return_inverse=True)
        yield numeric_rows(
            [
                *_common(walk, block.time_s),
                np.array(list(map(format_address, addresses)), "S")[sender],
                *(block.header[name] for name in _NUMBERS_IN_HEADER),
                *(block.shape, block.rssi_dbm, block.iq),
            ]
        )


def sweep_table(walk: Walk) -> Iterator[bytes]:
    listed = (np.format_float_positional(hz, trim="-") for hz in walk.sweeps.frequency_hz)
    columns = [*_COMMON, *(f"dbm_at_{hz}_hz" for hz in listed)]
    yield small_table(columns, [])
    for block in blocks(walk.sweeps, _CELLS_AT_ONCE // len(columns) + 1):
        yield numeric_rows([*_common(walk, block.time_s), block.power_dbm])


def is_stream_table(table: Table) -> bool:
    return table.find_header(*_COMMON) is not None


def read_stream_table(table: Table) -> Walk:
    header = table.find_header(*_COMMON)
    assert header is not None
    bins = _bins(header)
    subcarriers, rx, streams = _layout(header)
    names = _COMMON if bins else _packet_columns(subcarriers, rx, streams)
    places = places_of(header, names) + list(bins.values())
    commons = []
    parts: list[Any] = []
    size_bytes = 0
    for values in _numeric_blocks(table, header, places, of_packets=not bins):
        commons.append(values[:, : len(_COMMON)].copy())
        parts.append(_levels(values) if bins else _packets(values, subcarriers, rx, streams))
        size_bytes += values.size * (4 if bins else 2)
        check_limit(size_bytes, MAX_ARRAY_BYTES, "bytes of arrays")
    if not parts:
        raise FormatError("it has a header but no values. Export it again.")
    time_s, los, _, simulated = np.concatenate(commons).T.copy()
    walk = Walk(0, info=WalkInfo(simulated=bool((simulated == 1).any())))
    if bins:
        walk = replace(walk, sweeps=checked_sweeps(time_s, list(bins), np.concatenate(parts)))
    else:
        walk = replace(walk, packets=checked_packets(Packets.join(parts)))
    end_s = max(duration_of(time_s), sidecars_end_s(table.path))
    return replace(walk, duration_s=end_s, labels=labels_of_rows(time_s, los.astype("i1"), end_s))


def _packet_columns(subcarriers: Sequence[int], rx: int, streams: int) -> list[str]:
    """Subcarrier -27 is m27 and +27 is p27, so that every heading is a name in R and MATLAB."""
    tones = [f"m{-tone}" if tone < 0 else f"p{tone}" for tone in subcarriers]
    samples = product(tones, range(rx), range(streams), ("re", "im"))
    return [
        *_PACKET_COLUMNS,
        *(f"rssi_dbm_rx{chain}" for chain in range(rx)),
        *(f"{part}_{tone}_rx{chain}_s{stream}" for tone, chain, stream, part in samples),
    ]


def _common(walk: Walk, time_s: NDArray[np.float64]) -> list[NDArray[Any]]:
    distance_m = np.round(walk.marks.distance_at(time_s), 3)
    simulated = np.full(len(time_s), int(walk.info.simulated))
    return [time_s, _LABEL_WORDS[walk.labels.at(time_s)], distance_m, simulated]


def _numeric_blocks(
    table: Table, header: Row, places: list[int], *, of_packets: bool
) -> Iterator[NDArray[Any]]:
    """Yield [row, column], with labels and addresses as the numbers that stand for them."""
    width = len(places)
    address_of = cache(parse_address)

    def numbers(row: Row) -> list[float]:
        if len(row.cells) < len(_COMMON) + of_packets:
            raise row.fault("the row ends too soon. Correct or remove it.")
        row.cells[1] = str(label_of(table, row, 1).value)
        if of_packets:
            row.cells[len(_COMMON)] = str(address_of(row.cells[len(_COMMON)]))
        return table.numbers(row) + [np.nan] * (width - len(row.cells))

    rows = (row for row in table.arranged(header, places) if row.cells)
    while block := list(map(numbers, islice(rows, _CELLS_AT_ONCE // width + 1))):
        yield np.array(block)


def _levels(values: NDArray[np.float64]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return values[:, len(_COMMON) :].astype(np.float32)


def _bins(header: Row) -> dict[float, int]:
    """Give the column of each frequency, lowest first."""
    pattern = re.compile(r"\s*dbm.?at.?(\d{1,15}(?:\.\d+)?)\W*_?hz\W*", re.I | re.A)
    found = enumerate(map(pattern.fullmatch, header.cells))
    return dict(sorted((float(match[1]), place) for place, match in found if match))


def _packets(values: NDArray[np.float64], subcarriers: list[int], rx: int, streams: int) -> Packets:
    count = len(values)
    at = len(_COMMON)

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
    return Packets(values[:, 0].copy(), iq, shape, rssi_dbm, np.array(subcarriers, "i2"), fields)


def _layout(header: Row) -> tuple[list[int], int, int]:
    """Read the subcarriers, antennas and streams back from the headings."""
    headings = " ".join(map(heading, header.cells))
    samples = re.findall(r"\bre([mp]\d{1,4})rx\d{1,2}s(\d{1,2})\b", headings)
    subcarriers = sorted({int(tone.replace("m", "-").replace("p", "")) for tone, _ in samples})
    rx, streams = len(re.findall(r"\brssidbmrx\d+\b", headings)), len({s for _, s in samples})
    check_limit(max(rx, streams), MAX_ANTENNAS, "antennas")
    return subcarriers, rx, streams
