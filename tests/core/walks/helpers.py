"""Small walks with planted contents, and ways to compare them."""

import resource
from contextlib import contextmanager
from dataclasses import fields, replace
from datetime import UTC, datetime

import numpy as np

from sightwalk.core.measurements import (
    HT_SUBCARRIERS,
    Gap,
    Label,
    Marks,
    MarksFrom,
    Note,
    Packets,
    Presses,
    Route,
    Stream,
    Sweeps,
    Unit,
    Walk,
    WalkInfo,
)
from sightwalk.core.walks.catalogue.listing import Catalogue
from sightwalk.core.walks.catalogue.remarks import combined, identity_at, remarks_on
from sightwalk.core.walks.journal.events import GapEdge, Mark, Place, Press

ROUTER, NEIGHBOUR = 0x04F0210A1B2C, 0x020000000007
INFO = WalkInfo(
    site="Halle Süd <2>",
    operator="night shift",
    started_utc=datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC),
    simulated=True,
    instruments={"csi": {"source": "udp://127.0.0.1:9", "channel_mhz": 2437}},
    overridden_checks=("battery",),
)


def some_packets(count, start_s=0.0, shape=(56, 3, 2), rate_hz=100):
    """Random packets that depend only on the arguments."""
    random = np.random.default_rng([count, round(start_s * 1000), *shape])
    packets = Packets.of(
        start_s + np.arange(count) / rate_hz,
        random.integers(-512, 512, (count, *shape, 2), np.int16),
        random.uniform(-80, -40, (count, shape[1])),
        HT_SUBCARRIERS[shape[0]],
    )
    packets.header["transmitter"] = ROUTER
    packets.header["arrival_s"] = packets.time_s
    packets.header["clock_us"] = random.integers(0, 2**32, count)
    packets.header["raw_rssi"] = random.integers(0, 60, (count, 4))
    return packets


def some_sweeps(count, start_s=0.0, bins=112):
    power_dbm = np.random.default_rng(count).uniform(-110, -40, (count, bins)).astype(np.float32)
    power_dbm[:, 3] = np.nan
    return Sweeps(start_s + np.arange(count) / 5, np.linspace(2.4e9, 2.5e9, bins), power_dbm)


def some_walk(seconds=10.0, **changes):
    """LOS from a tenth of the way to the middle, then NLOS, from 2 m to 20 m."""
    presses = Presses(np.array([0.1, 0.5]) * seconds, np.array([Label.LOS, Label.NLOS], np.int8))
    walk = Walk(
        seconds,
        some_packets(round(seconds * 100)),
        some_sweeps(round(seconds * 5)),
        presses.labels(seconds),
        presses,
        Marks.from_rows([(0.1 * seconds, 2.0), (0.8 * seconds, 20.0), (0.8 * seconds, np.nan)]),
        (Gap(0.2 * seconds, 0.21 * seconds, Stream.SPECTRUM, "device gone"),),
        INFO,
    )
    return replace(walk, **changes)


def described_walk(seconds):
    """With something in every dataset and attribute."""
    info = replace(
        INFO,
        radio="esp32",
        rssi_unit=Unit.DB,
        spectrum_unit=Unit.DB,
        marks_from=MarksFrom("Oven"),
        floor="2nd",
    )
    route = Route.from_rows([(0.0, 1.0, 2.0), (1.0, 3.5, -2.0), (1.0, np.nan, np.nan)])
    return some_walk(seconds, info=info, route=route, notes=(Note(0.5, "Lift"), Note(1.0, "Tür")))


def assert_same(actual, expected):
    """Compare two blocks, or two sets of labels, presses or marks, bit for bit."""
    for field in fields(expected):
        ours, theirs = getattr(actual, field.name), getattr(expected, field.name)
        if field.name == "stated_layouts":
            assert layouts_of(actual) == layouts_of(expected)
            continue
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), field.name
        assert ours.tobytes() == theirs.tobytes(), field.name


def layouts_of(packets):
    layouts = packets.layouts
    return [layouts.table[number] if number >= 0 else None for number in layouts.index]


def assert_same_walk(actual, expected):
    assert_same(actual.packets[:], expected.packets[:])
    assert_same(actual.sweeps[:], expected.sweeps[:])
    for part in ("labels", "presses", "marks", "route"):
        assert_same(getattr(actual, part), getattr(expected, part))
    assert actual.duration_s == expected.duration_s
    assert actual.notes == expected.notes
    assert actual.gaps == expected.gaps
    assert actual.info == expected.info


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def walks_in(path):
    """All that are listed, copies and walks in use too."""
    return [entry.path for entry in Catalogue().list([path]).entries]


def write_log(path):
    """Write one second of another radio's packets, as a file that can be imported."""
    packets = some_packets(100)
    arrays = {name: getattr(packets, name) for name in ("iq", "subcarriers", "rssi_dbm", "time_s")}
    np.savez(path, **arrays, los=np.ones(100, np.int8))
    return path


@contextmanager
def disk_refusing_past(size_bytes):
    """A real failed write, part-way through a record, that needs no right to mount a disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def record(writer, walk):
    for start in range(0, len(walk.packets), 10):
        writer.add_packets(walk.packets[start : start + 10])
        writer.add_sweeps(walk.sweeps[start // 10 : start // 10 + 1])
    for time_s, los in zip(walk.presses.time_s, walk.presses.los, strict=True):
        writer.apply(Press(time_s, Label(los)))
    for mark in walk.marks:
        writer.apply(Mark(*mark))
    for place in walk.route:
        writer.apply(Place(*place))
    for note in walk.notes:
        writer.apply(note)
    for gap in walk.gaps:
        writer.apply(GapEdge(gap.start_s, gap.stream, gap.cause))
        writer.apply(GapEdge(gap.end_s, gap.stream, None))
    writer.flush(walk.duration_s)


def recordings_in(folder):
    inventory = Catalogue().list([folder]).inventory
    return list(inventory.used), list(inventory.skipped)


def remarks_of(path):
    return combined(remarks_on(path, identity_at(path)))
