import subprocess
import sys

import pytest

from sightwalk.core.walks.walk_file import write_walk
from tests.core.walks.helpers import some_walk, write_log


@pytest.fixture
def path(tmp_path):
    walk = some_walk()
    walk.packets.header["lost"][7] = 3
    write_walk(tmp_path / "walk.h5", walk)
    return tmp_path / "walk.h5"


def test_one_walk(sightwalk, path):
    info = sightwalk("info", path, "--json").json
    assert (info["seconds"], info["gaps"]) == (10, 1)
    assert (info["csi"]["packets"], info["csi"]["lost"]) == (1000, 3)
    assert (info["spectrum"]["sweeps"], info["spectrum"]["bins"]) == (50, 112)
    assert (info["labels"]["los_s"], info["labels"]["nlos_s"]) == (4, 5)
    assert info["gap_spans"][0]["cause"] == "device gone"
    text = sightwalk("info", path).out
    for words in ("Halle Süd <2>", "04:f0:21:0a:1b:2c (1,000)", "simulated", "Health: Check"):
        assert words in text


def test_a_folder_gives_totals_under_the_same_keys(sightwalk, path):
    write_log(path.with_name("log.npz"))
    info = sightwalk("info", path.parent, "--json").json
    assert (info["walks"], info["csi"]["packets"], info["spectrum"]["bins"]) == (2, 1100, 112)
    assert info["labels"]["los_s"] == pytest.approx(5, abs=0.02)
    assert [file["csi"]["packets"] for file in info["files"]] == [100, 1000]
    assert "2 walks" in sightwalk("info", path.parent).out


def test_a_wrong_path_gets_one_line(sightwalk, path):
    assert "does not exist" in sightwalk("info", path.with_name("other.h5")).refusal
    path.write_bytes(path.read_bytes()[:999])
    assert "damaged" in sightwalk("info", path).refusal


def test_nothing_slow_is_imported(path):
    script = "import sys, sightwalk.gui.main as app; app.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, "info", path]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "h5py" in modules
    assert not {"scipy", "torch", "PySide6", "sightwalk.core.formats.files"} & {*modules}
    assert not {"sightwalk.core.formats.text", "sightwalk.core.radios.atheros"} & {*modules}
