import pytest

from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.formats.helpers import cumulative_csv, saved
from tests.core.walks.helpers import ROUTER, names_in, some_walk


@pytest.fixture
def walk(tmp_path):
    (tmp_path / "campaign").mkdir()
    write_walk(path := tmp_path / "campaign" / "a.h5", some_walk(2))
    return path


@pytest.mark.parametrize("suffix", [".csv", ".NPZ", ".mat", ".dat"])
def test_an_export_imports_with_the_same_summary(sightwalk, walk, tmp_path, suffix):
    out, again = tmp_path / f"out{suffix}", tmp_path / "again.h5"
    assert sightwalk("export", walk, "-o", out, "--json").json["files"][0] == str(out)
    assert sightwalk("import", out, "-o", again).status == 0
    before, after = (sightwalk("info", path, "--json").json for path in (walk, again))
    assert after["csi"]["packets"] == before["csi"]["packets"] == 200
    assert after["labels"] == pytest.approx(before["labels"], abs=1e-9)


def test_one_file_can_be_masked(sightwalk, walk, tmp_path):
    assert sightwalk("export", walk, "-o", tmp_path / "a.npz", "--mask").status == 0
    (address,) = set(open_walk(tmp_path / "a.npz").packets.header["transmitter"].tolist())
    assert address not in {0, ROUTER}


def test_a_folder_is_a_hand_over(sightwalk, walk, tmp_path):
    out = tmp_path / "Plant 2.1"
    assert sightwalk("export", walk.parent, "-o", out, "--format", "mat").status == 0
    assert {"SHA256SUMS", "a.h5", "a.mat", "index.csv"} <= set(names_in(out))


def test_refusals(sightwalk, walk, tmp_path):
    assert ".csv, .npz" in sightwalk("export", walk, "-o", tmp_path / "a.xlsx").refusal
    write_walk(walk.with_name("b.h5"), some_walk(1))
    assert "2 walks" in sightwalk("export", walk.parent, "-o", tmp_path / "a.csv").refusal
    sightwalk("export", walk, "-o", out := tmp_path / "a.npz")
    assert "--force" in sightwalk("export", walk, "-o", out).refusal
    assert "being read" in sightwalk("export", out, "-o", out, "--force").refusal
    assert ".csv, .npz" in sightwalk("export", walk, "-o", tmp_path / "copy.h5").refusal


def test_the_source_is_never_cleared_away_as_a_stale_sidecar(sightwalk, tmp_path):
    source = saved(tmp_path, cumulative_csv(), "hall.spectrum.csv")
    result = sightwalk("export", source, "-o", tmp_path / "hall.csv", "--force")
    assert "being exported" in result.refusal
    assert len(open_walk(source).sweeps) == 3
