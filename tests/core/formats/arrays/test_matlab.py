import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy.io import loadmat, savemat

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.arrays import matlab_child
from sightwalk.core.formats.files import read_file
from sightwalk.core.walks.export import export_walk
from tests.core.formats.helpers import refusal, saved, saved_as_7_3
from tests.core.walks.helpers import some_walk

CSI = np.arange(3 * 56).reshape(3, 56) * (1 + 2j)


@pytest.mark.slow
def test_a_file_that_crashes_scipy_gets_one_line_and_the_next_still_opens(tmp_path):
    savemat(sound := tmp_path / "sound.mat", {"csi": CSI})
    content = bytearray(sound.read_bytes())
    assert content[176] == 9  # the type of the real parts
    content[176] = 0
    damaged = saved(tmp_path, bytes(content), "damaged.mat")
    assert "damaged" in refusal(read_file, damaged)
    assert len(read_file(sound).packets) == 3


@pytest.mark.parametrize("length", [130, 600, 2000])
def test_a_cut_version_7_3_file(tmp_path, length):
    path = saved_as_7_3(tmp_path / "a.mat", csi=CSI)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(FormatError, match="damaged"):
        read_file(path)


@pytest.mark.slow
def test_a_script_with_no_main_guard_runs_once_and_loads_no_scipy(tmp_path):
    savemat(tmp_path / "a.mat", {"csi": CSI})
    script = (
        "import sys\nfrom sightwalk.core.walks.opening import open_walk\n"
        "print(len(open_walk('a.mat').packets), {'scipy', 'openpyxl'} & set(sys.modules))"
    )
    command = [sys.executable, "-W", "error", saved(tmp_path, script, "script.py")]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (ran.stdout, ran.stderr) == ("3 set()\n", "")


def test_an_export_of_many_blocks_is_what_scipy_reads(tmp_path):
    walk = some_walk(130)
    export_walk(walk, tmp_path / "a.mat")
    arrays = loadmat(tmp_path / "a.mat")
    assert np.array_equal(arrays["iq"], walk.packets.iq)
    assert np.array_equal(arrays["spectrum_power_dbm"], walk.sweeps.power_dbm, equal_nan=True)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128, np.int16])
def test_a_large_uncompressed_array_is_never_held_whole(tmp_path, dtype):
    pairs = np.random.default_rng(0).integers(-512, 512, (4001, 57, 3, 1, 2), np.int16)
    csi = pairs if dtype is np.int16 else (pairs @ [1, 1j]).astype(dtype)
    savemat(path := tmp_path / "a.mat", {"t": np.arange(4001) / 100, "csi": csi, "fs": 100})
    tracemalloc.start()
    variables = list(matlab_child._of_version_5(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [variable.name for variable in variables] == ["t", "csi", "fs"]
    assert peak < csi.nbytes / 4
    assert np.array_equal(read_file(path).packets[:].iq, pairs)
