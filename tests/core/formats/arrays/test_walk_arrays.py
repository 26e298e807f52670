import io
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy
from scipy.io import savemat

from sightwalk.core.formats.files import is_importable, read_file
from sightwalk.core.measurements import Label
from tests.core.formats.helpers import refusal

IQ = np.arange(4 * 3 * 2, dtype=np.int16).reshape(4, 3, 1, 1, 2)
ARRAYS = {
    "iq": IQ,
    "subcarriers": [-1, 1, 2],
    "rssi_dbm": [[-50.0], [-51], [-52], [-53]],
    "time_s": [0, 0.5, 1, 1.5],
    "los": [1, 1, -1, 0],
}


def recording(folder, **changes):
    arrays = {name: value for name, value in (ARRAYS | changes).items() if value is not None}
    np.savez_compressed(folder / "a.npz", **arrays)
    return folder / "a.npz"


def assert_planted(walk):
    assert np.array_equal(walk.packets.iq, IQ)
    assert walk.packets.subcarriers.tolist() == ARRAYS["subcarriers"]
    assert walk.packets.rssi_dbm.tolist() == ARRAYS["rssi_dbm"]
    assert walk.packets.time_s.tolist() == ARRAYS["time_s"]
    assert list(walk.labels) == [(0, 1, Label.LOS), (1.5, 2, Label.NLOS)]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"iq": np.asfortranarray(IQ, np.float64)},
        {"time_s": np.add(ARRAYS["time_s"], 1.8e9)},
        {"rssi_dbm": [-50, -51, -52, -53]},
        {"iq": IQ[:, [1, 2, 0]], "subcarriers": [1, 2, -1]},
        {"rate": 100.0, "notes": np.array([{"any": "object"}])},
    ],
    ids=["clean", "floats", "Unix time", "flat RSSI", "FFT order", "extras"],
)
def test_recordings_as_scripts_save_them(tmp_path, changes):
    assert_planted(read_file(recording(tmp_path, **changes)))


@pytest.mark.parametrize("compressed", [False, True])
def test_the_same_arrays_from_matlab(tmp_path, compressed):
    others = {"settings": {"gain": 3}, "notes": np.array(["a", 1], object), "ok": [True]}
    savemat(tmp_path / "a.mat", others | ARRAYS, do_compression=compressed)
    assert_planted(read_file(tmp_path / "a.mat"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"iq": IQ[..., 0]}, "it has no phase"),
        ({"iq": np.array([{}])}, "objects other than plain arrays"),
        ({"time_s": [0, 2, 1, 3]}, "backwards at row 3"),
        ({"time_s": [0, np.nan, 1, 3]}, "a time is missing"),
        ({"time_s": [0, 1e9, 2e9, 3e9]}, "over the limit"),
        ({"los": [1, 0]}, "los is"),
        ({"los": [1, 2, 0, 0]}, "not 1 (LOS)"),
        ({"subcarriers": [1, 1, 2]}, "the same number"),
        ({"sightwalk": '{"version": 2}'}, "newer Sightwalk"),
    ],
)
def test_faults_are_named(tmp_path, changes, cause):
    assert cause in refusal(read_file, recording(tmp_path, **changes))


@pytest.mark.parametrize(("packets", "cause"), [(10**12, "over the limit"), (10**6, "damaged")])
def test_a_claimed_size_is_never_allocated(tmp_path, packets, cause):
    claim = io.BytesIO()
    shape = (packets, 56, 3, 2, 2)
    npy.write_array_header_1_0(claim, {"descr": "<i2", "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("iq.npy", claim.getvalue())
    assert cause in refusal(read_file, tmp_path / "a.npz")


def test_a_bomb_is_not_unpacked(tmp_path):
    path = recording(tmp_path, iq=np.zeros((50_000, 56, 3, 2, 2), np.int16))
    assert "times its size" in refusal(read_file, path)


def test_a_damaged_recording_is_reported_and_other_archives_are_passed_over(tmp_path):
    path = recording(tmp_path)
    path.write_bytes(path.read_bytes()[:-40])
    np.savez(tmp_path / "weights.npz", weights=[1])
    assert not is_importable(tmp_path / "weights.npz")
    assert "damaged" in refusal(read_file, path)


def test_a_real_recording(data):
    path = data / "los-esp32" / "house" / "nlos_082.npz"
    walk = read_file(path)
    with np.load(path) as arrays:
        assert np.array_equal(walk.packets.iq, arrays["iq"])
        assert np.array_equal(walk.labels.at(walk.packets.time_s), arrays["los"])
    assert walk.site == "house"
