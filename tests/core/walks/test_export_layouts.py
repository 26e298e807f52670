from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.errors import FormatError, MismatchError
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.opening import open_walk
from tests.core.measurements.layouts import rooms_walk
from tests.core.walks.helpers import layouts_of


def mixed_walk():
    walk = rooms_walk("LLTF", "VHT80", "HE20", "5300 at 20", "20 in 80", rooms=2, packets=10)
    packets = walk.packets
    packets.iq[3] = packets.shape[3] = 0
    packets.stated_layouts.index[3] = -1
    info = replace(walk.info, radio="other", floor="1", floor_width_m=20.5, marks_follow_route=True)
    return replace(walk, info=info)


@pytest.mark.parametrize("suffix", [".csv", ".npz", ".mat"])
def test_an_export_keeps_each_packets_layout_and_unmeasured_tones(tmp_path, suffix):
    walk = mixed_walk()
    back = open_walk(export_walk(walk, tmp_path / f"walk{suffix}")[0])
    np.testing.assert_array_equal(back.packets[:].iq, walk.packets.iq)
    assert layouts_of(back.packets[:]) == layouts_of(walk.packets)
    assert replace(back.info, warnings=()) == walk.info


def test_layouts_survive_a_spreadsheet_that_quotes_cells_and_uses_decimal_commas(tmp_path):
    (path, *_), walk = export_walk(mixed_walk(), tmp_path / "walk.csv"), mixed_walk()
    text = path.read_text()
    assert "m26..m1 p1..p26,p1,312500.0,0.0" in text
    text = text.replace("..", "~").replace(",", '";"').replace(".", ",").replace("~", "..")
    path.write_text("".join(f'"{line}"\n' for line in text.splitlines()))
    assert layouts_of(open_walk(path).packets[:]) == layouts_of(walk.packets)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ("m26..m1 p1..p25,p1,", "do not fit"),
        ("m26..m1 p1..p26,p40,", "not among them"),
        ("all,p1,", "names no tones"),
        ("m9999..p9999,p1,", "limit"),
    ],
)
def test_a_wrong_list_of_tones_is_refused_with_its_cause(tmp_path, wrong, cause):
    path = export_walk(mixed_walk(), tmp_path / "walk.csv")[0]
    path.write_text(path.read_text().replace("m26..m1 p1..p26,p1,", wrong, 1))
    with pytest.raises(FormatError, match=cause):
        open_walk(path)


@pytest.mark.parametrize("change", [{"layout": 40}, {"layouts_spacing_hz": np.nan}])
def test_arrays_whose_layouts_make_no_sense_are_refused(tmp_path, change):
    path = export_walk(mixed_walk(), tmp_path / "walk.npz")[0]
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {name: np.full_like(arrays[name], v) for name, v in change.items()})
    with pytest.raises(FormatError, match=r"do not fit|spacing"):
        open_walk(path)


@pytest.mark.parametrize(
    ("name", "radio", "cause"),
    [("HT40", "other", "would pass for an Atheros"), ("HT40, no pilots", "", "cannot say which")],
)
def test_no_atheros_log_is_made_of_what_it_would_misstate(tmp_path, name, radio, cause):
    walk = rooms_walk(name, rooms=1, packets=5, radio=radio)
    with pytest.raises(MismatchError, match=cause):
        export_walk(walk, tmp_path / "walk.dat")
    assert not [*tmp_path.iterdir()]
