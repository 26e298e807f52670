"""What holds for every format: gzip, exports that come back the same, and bounded memory."""

import gzip
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.formats.files import is_importable, read_file
from sightwalk.core.measurements import MarksFrom, Note, Route, Sweeps, Unit, spool
from sightwalk.core.measurements.identity import fingerprints_of
from sightwalk.core.measurements.mapped import with_transmitter
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.formats.helpers import log, opened, refusal, saved, some_iq, steady_records
from tests.core.formats.test_damage import HANDMADE
from tests.core.walks.helpers import INFO, ROUTER, assert_same, assert_same_walk, some_walk

STATED = {
    "radio": "atheros",
    "rssi_unit": Unit.DB,
    "spectrum_unit": Unit.DB,
    "marks_from": MarksFrom('camera, "Süd"'),
    "floor": "=2",
    "transmitter": ROUTER,
}


@pytest.mark.parametrize("name", HANDMADE)
def test_a_gzipped_file_is_the_same_walk(tmp_path, name):
    plain = saved(tmp_path, HANDMADE[name], name)
    packed = saved(tmp_path, gzip.compress(plain.read_bytes()), f"{name}.gz")
    assert is_importable(packed)
    assert_same_walk(read_file(packed), read_file(plain))


def test_a_cut_gzip_file_gives_what_it_holds_and_a_damaged_one_nothing(tmp_path):
    packed = gzip.compress(log(steady_records(100, iq=some_iq())), 0)
    walk = opened(tmp_path, packed[: len(packed) // 2], "a.dat.gz")
    assert (len(walk.packets), walk.info.radio) == (49, "atheros")
    assert "cut short" in walk.info.warnings[0]
    assert "damaged" in refusal(opened, tmp_path, packed[:500] + b"??" + packed[502:])


@pytest.mark.slow
def test_a_gzip_bomb_is_not_unpacked(tmp_path):
    assert "times its size" in refusal(opened, tmp_path, gzip.compress(bytes(2**20)) * 1000)


@pytest.mark.parametrize("suffix", [".npz", ".mat", ".csv"])
def test_an_export_keeps_what_the_walk_says_of_itself(tmp_path, suffix):
    route = Route.from_rows([(0, -3, 2), (1, 4, -5.5), (1.5, np.nan, np.nan)])
    notes = (Note(0.5, "=door, shut"), Note(1, "two\nlines"))
    walk = some_walk(2, info=replace(INFO, **STATED), route=route, notes=notes)
    export_walk(with_transmitter(walk, ROUTER), tmp_path / f"a{suffix}")
    again = read_file(tmp_path / f"a{suffix}")
    assert {name: getattr(again.info, name) for name in STATED} == STATED
    assert_same(again.route, route)
    assert again.notes == notes
    assert fingerprints_of(again) == fingerprints_of(walk)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".npz", ".mat", ".csv"])
def test_memory_does_not_grow_with_the_recording(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 2**16)
    monkeypatch.setattr(spool, "BLOCK_BYTES", 2**18)
    peaks, sizes = [], []
    for seconds in (5, 25):
        walk = some_walk(seconds, sweeps=Sweeps.empty())
        path, *_ = export_walk(walk, tmp_path / f"{seconds}{suffix}")
        tracemalloc.start()
        again = read_file(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        sizes.append(walk.packets.iq.nbytes)
        assert_same(again.packets[3::7], walk.packets[:][3::7])
        write_walk(path.with_suffix(".h5"), again)
    assert np.diff(peaks) < np.diff(sizes) / 3
