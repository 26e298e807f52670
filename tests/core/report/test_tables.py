"""A hand-over's tables of results."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import sightwalk as sw
from sightwalk.core.measurements import Marks, Note
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.emitters import wifi
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from sightwalk.core.walks.paths import RESULT_TABLES
from tests.core.interference.helpers import DEVICES, reference
from tests.core.pathloss.planted import Law, link_walk

pytestmark = pytest.mark.slow
ADDRESS = "04:f0:21:0a:1b:2c"
POINTS_M = 1, 2, 3, 5, 8, 12, 18, 27
LAW = Law(3.0, -40, shadowing_db=0.5, fading_db=0.5)


@pytest.fixture(scope="module")
def labelled():
    sweeps = simulate_sweeps(
        [Placed(DEVICES["analog camera"], -55), Placed(wifi(1, 0.4), -65)], 30, seed=1
    )
    return replace(simulate_walk(30, seed=1), sweeps=sweeps, marks=Marks())


@pytest.fixture(scope="module")
def out(tmp_path_factory, labelled, qapp):
    folder, out = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("out") / "new"
    stands = [(10 * n + at, m) for n, m in enumerate(POINTS_M) for at in (0, 8)]
    dwelling = link_walk(LAW, marks=Marks.from_rows(stands), address=0x04F0210A1B2C)
    sw.write_walk(folder / "stops.h5", replace(dwelling, notes=(Note(13, f"=by {ADDRESS}"),)))
    sw.write_walk(folder / f"@{ADDRESS.replace(':', '-')}.h5", labelled)
    library = sw.Library().with_device("=camera", reference(DEVICES["analog camera"]))
    sw.save_library(folder / "devices.library", library)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        sw.export(folder, out, mask=True)
    return out


def rows(out, name):
    return list(csv.DictReader((out / name).read_text("utf-8-sig").splitlines()))


def test_verdicts_follow_the_planted_labels(out, labelled):
    found = [row for row in rows(out, "verdicts.csv") if row["los_share"]]
    assert [float(row["los_share"]) for row in found] == labelled.labels.los.tolist()
    assert [row["model_verdict"].rstrip("?") for row in found] == [
        label.word for *_, label in labelled.labels
    ]


def test_devices_and_channels(out):
    (camera,) = rows(out, "devices.csv")
    assert (camera["device"], camera["kind"], camera["confirmed"]) == ("'=camera", "learned", "1")
    assert float(camera["power_dbm"]) == pytest.approx(-55, abs=5)
    assert float(camera["low_hz"]) < 2468e6 < float(camera["high_hz"])
    busy = {row["channel"]: float(row["busy_share"]) for row in rows(out, "channels.csv")}
    assert [busy["1"], busy["6"]] == pytest.approx([0.4, 0], abs=0.06)


def test_each_dwell_is_a_stop_with_its_level_and_note(out):
    stops = rows(out, "stops.csv")
    assert [float(row["distance_m"]) for row in stops] == [*POINTS_M]
    planted_dbm = -40 - 30 * np.log10(POINTS_M)
    assert [float(row["rssi_dbm"]) for row in stops] == pytest.approx(planted_dbm, abs=2)
    assert stops[1]["notes"].startswith("'=by 06:53:57:")


def test_fits_hold_the_planted_law(out):
    (fit,) = (
        r for r in rows(out, "fits.csv") if (r["level_dbm"], r["coverage"]) == ("-67.0", "0.9")
    )
    assert float(fit["exponent"]) == pytest.approx(3, abs=0.15)
    assert float(fit["range_m"]) == pytest.approx(LAW.reach_m(-67, 0.9), rel=0.1)


def test_they_are_masked_checksummed_and_no_input_when_the_folder_is_opened(out):
    for name in RESULT_TABLES:
        assert "1b" not in (out / name).read_text("utf-8-sig").lower()
        assert f"  {name}\n" in (out / "SHA256SUMS").read_text()
    files = [row["file"] for row in rows(out, "index.csv")]
    assert files[0].startswith("'@06")
    assert {row["file"] for row in rows(out, "verdicts.csv")} == {*files}
    opened = sw.open_walks(out, tables=True)
    assert sorted(file.name for file in opened.inputs.used)[1:] == ["stops (2).h5"]
    assert not {each.file.name for each in opened.inputs.skipped} & {*RESULT_TABLES}
