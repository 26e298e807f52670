import h5py
import numpy as np
import pytest

from sightwalk.core.measurements import Gap, Label
from sightwalk.core.walks.walk_file import read_walk, write_walk
from tests.core.walks.helpers import some_walk


@pytest.mark.parametrize("altered", [False, True])
def test_damage_shows_once_it_is_verified_and_outlasts_an_edit(reviewer, qtbot, tmp_path, altered):
    write_walk(path := tmp_path / "walk.h5", some_walk())
    if altered:
        with h5py.File(path, "r+") as file:
            file["csi/iq"][900] += 1
    with h5py.File(path) as file:
        offset = file["csi/iq"].id.get_chunk_info(20).byte_offset
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(bytes(4096))

    reviewer.open_file(path)
    document = reviewer.page.document
    qtbot.waitUntil(document.verifying.done)
    reviewer.page._edit(lambda editor: editor.relabel(0, 1, Label.LOS))
    reviewer.settle()

    (gap,) = (gap for gap in reviewer.page.timeline.walk.gaps if gap.cause == Gap.DAMAGED)
    drawn_s = reviewer.page.timeline.excerpt.csi.time_s
    assert len(drawn_s) == document.summary.packets == len(read_walk(path).packets) < 1000
    assert not np.any((gap.start_s <= drawn_s) & (drawn_s < gap.end_s))
    assert "damaged" in reviewer.page.header.health.toolTip()
    assert document.walk.labels.at(0.5) == Label.LOS
