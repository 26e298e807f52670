"""Every kind of series, in memory or on disk, is read in the same way."""

import numpy as np
import pytest

from sightwalk.core.measurements import spool
from sightwalk.core.measurements.mapped import with_transmitter
from sightwalk.core.simulate.card import TRANSMITTER
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.capture.helpers import played_walk

KINDS = ["", "Stored", "Journal", "Spooled", "Log", "_Reflagged"]


@pytest.fixture(params=KINDS)
def walk(request, tmp_path, monkeypatch):
    writer = None
    walk = played_walk(5)
    match request.param:
        case "Stored":
            write_walk(tmp_path / "a.h5", walk)
            walk = open_walk(tmp_path / "a.h5")
        case "Journal":
            writer = JournalWriter(tmp_path / "a.h5", walk.info)
            writer.add_packets(walk.packets)
            writer.add_sweeps(walk.sweeps)
            writer.flush(5)
            walk = open_walk(writer.path)
        case "Spooled":
            monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 1)
            walk = open_walk(export_walk(walk, tmp_path / "a.npz")[0])
        case "Log":
            walk = open_walk(export_walk(walk, tmp_path / "a.dat")[0])
        case "_Reflagged":
            walk = with_transmitter(walk, TRANSMITTER)
    assert type(walk.packets).__name__.removesuffix("Packets") == request.param
    yield walk
    if writer:
        writer.abandon()


def test_between_holds_its_start_and_not_its_end(walk):
    packets, sweeps = played_walk(5).packets, played_walk(5).sweeps
    assert np.array_equal(walk.packets.between(2, 3.5).csi, packets.csi[200:350])
    assert walk.packets.between(3, 2).csi.shape == walk.packets.between(9, 10).csi.shape
    assert walk.packets.between(9, 10).csi.shape == (0, 56, 3, 2)
    if len(walk.sweeps):
        inside = (sweeps.time_s >= 2) & (sweeps.time_s < 3.5)
        assert np.array_equal(walk.sweeps.between(2, 3.5).power_dbm, sweeps.power_dbm[inside])
        assert repr(walk.sweeps) == repr(sweeps)


def test_one_row_is_refused_with_what_to_write(walk):
    for series in walk.packets, walk.sweeps:
        with pytest.raises(TypeError, match=r"Write \[0:1\]"):
            series[0]
        with pytest.raises(TypeError, match=r"Write \[-1:\]"):
            series[np.int64(-1)]


def test_the_repr_does_not_depend_on_where_it_is_kept(walk):
    assert repr(walk.packets) == "<Packets: 500 from 0.00 to 4.99 s, 56 tones, 3 rx x 2 streams>"
