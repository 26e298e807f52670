"""Whatever is done to a file, it gives a sound walk or a FormatError."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.distance_table import is_distance_table, read_distance_table
from sightwalk.core.formats.files import is_importable, read_file
from sightwalk.core.formats.sidecars import sidecar_contents
from sightwalk.core.measurements import Note, Packets, Route
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.summary import summarise
from tests.core.formats.helpers import cumulative_csv, log, rfe, saved, some_iq, steady_records
from tests.core.formats.spectrum.test_other_analyzers import SEGMENTS, traces
from tests.core.formats.spectrum.test_segments import hackrf, hackrf_record
from tests.core.walks.helpers import some_packets, some_sweeps, some_walk

PAIRS = "# Acquisition start: 2026-03-02 09:00:00.5\n1000.0 -1.5\n2000.0 -2\n3000.0 -3\n\n"
HANDMADE = {
    "log.dat": log(steady_records(4, iq=some_iq(shape=(56, 1, 1)))),
    "cumulative.csv": cumulative_csv(("1/2/2026", "1/2/2026", "1/3/2026")),
    "1.rfe": rfe(1),
    "2.rfe": rfe(2),
    "3.rfe": rfe(3),
    "traces.csv": traces("{hz},{dbm},-7\n"),
    "segments.csv": SEGMENTS,
    "pairs.txt": PAIRS * 2,
    "hackrf.bin": b"".join(hackrf(hackrf_record, bins=3)),
}
EXPORTED = ["packets.csv", "sweeps.csv", "both.npz", "both.mat"]
SIDECARS = sidecar_contents(some_walk(route=Route.from_rows([(1, 2, 3)]), notes=(Note(1, "a"),)))
PIECES = [
    b"",
    b",",
    b";",
    b"\n",
    b'"',
    b" ",
    b"-",
    b"nan",
    b"inf",
    b"1e999",
    b"9" * 20,
    b"\xff" * 4,
]

edits = st.lists(
    st.tuples(
        st.integers(0, 2**16),
        st.sampled_from([0, 1, 1, 2, 8, 10**6]),
        st.sampled_from(PIECES) | st.binary(max_size=4),
    ),
    max_size=4,
)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    packets, sweeps = some_packets(3, shape=(56, 1, 1)), some_sweeps(3, bins=5)
    few = Packets.of(packets.time_s, packets.iq[:, :2], packets.rssi_dbm, [1, 2])
    export_walk(some_walk(1, packets=few, sweeps=sweeps[:0]), folder / "packets.csv")
    export_walk(some_walk(1, packets=few[:0], sweeps=sweeps), folder / "sweeps.csv")
    for name in ("both.npz", "both.mat"):
        export_walk(some_walk(1, packets=few, sweeps=sweeps), folder / name)
    np.save(folder / "sweeps.npy", [[0, 1e9, 2e9], [5, -50, -60], [6, -51, -61]])
    np.save(folder / "csi.npy", csi := np.arange(90).reshape(3, 30) * (0.1 + 1j))
    savemat(folder / "csi.mat", {"csi": csi, "t": [0, 0.1, 0.2], "rssi": [-50] * 3, "los": 1})
    for name, content in HANDMADE.items():
        saved(folder, content, name)
    return folder


def damaged(content, changes):
    content = bytearray(content)
    for place, removed, inserted in changes:
        place %= len(content) + 1
        content[place : place + removed] = inserted
    return bytes(content)


def assert_sound_or_refused(path):
    is_importable(path)
    try:
        walk = read_file(path)
    except FormatError:
        return
    for series in (walk.packets, walk.sweeps):
        assert (np.diff([0, *series.times(), walk.duration_s]) >= 0).all()
    assert len(walk.packets[:].iq) == summarise(walk).packets
    assert (np.diff(walk.sweeps.frequency_hz) > 0).all()
    assert not np.isinf(walk.sweeps.power_dbm).any()
    assert (np.diff(np.c_[walk.labels.start_s, walk.labels.end_s].ravel()) >= 0).all()


@pytest.mark.parametrize("name", [*HANDMADE, *EXPORTED, "sweeps.npy", "csi.npy", "csi.mat"])
@given(changes=edits)
def test_damaged_files(samples, name, changes):
    assert is_importable(samples / name)
    content = damaged((samples / name).read_bytes(), changes)
    assert_sound_or_refused(saved(samples, content, f"damaged-{name}"))


@pytest.mark.parametrize("kind", SIDECARS)
@given(changes=edits)
def test_damaged_sidecars(samples, kind, changes):
    saved(samples, damaged(SIDECARS[kind], changes), f"with-{kind}.{kind}.csv")
    assert_sound_or_refused(saved(samples, rfe(1), f"with-{kind}.rfe"))


@given(changes=edits)
def test_damaged_distance_tables(samples, changes):
    path = saved(samples, damaged(b"distance_m;power_dbm\n1,5;-40\n2;-45,5\n", changes))
    try:
        table = read_distance_table(path)
    except FormatError:
        return
    assert is_distance_table(path)
    assert np.isfinite(table.distance_m).all()
    assert not np.isinf(table.power_dbm).any()


@given(st.binary(max_size=300))
def test_random_bytes(samples, content):
    assert_sound_or_refused(saved(samples, content, "random"))
