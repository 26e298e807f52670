import gzip
from itertools import permutations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.io import savemat

from sightwalk.core.formats.files import is_importable, read_file
from sightwalk.core.measurements import HT_SUBCARRIERS, Label, Unit, spool
from sightwalk.core.walks.opening import open_walk
from tests.core.formats.helpers import refusal, saved, saved_as_7_3
from tests.core.formats.test_damage import assert_sound_or_refused

RANDOM = np.random.default_rng(1)
CSI = RANDOM.normal(size=(70, 56, 3, 2, 2)) @ [1, 1j]
REST = {
    "time_s": np.arange(70) / 50,
    "rssi_dbm": RANDOM.integers(-70, -50, (70, 3)).astype(float),
    "subcarriers": HT_SUBCARRIERS[56],
}


def npz(folder, **arrays):
    np.savez(folder / "a.npz", **arrays)
    return folder / "a.npz"


def mat(folder, **arrays):
    savemat(folder / "a.mat", arrays, do_compression=True)
    return folder / "a.mat"


def mat_struct(folder, **arrays):
    return mat(folder, capture=arrays)


def mat_7_3(folder, **arrays):
    return saved_as_7_3(folder / "a.mat", **arrays)


def mat_7_3_struct(folder, **arrays):
    return mat_7_3(folder, **{f"capture/{name}": values for name, values in arrays.items()})


def assert_csi(walk, planted):
    """It is the planted CSI times one factor, to within the rounding."""
    found = walk.packets[:].iq @ [1, 1j]
    scale = walk.info.instruments["csi"]["csi_scale"]
    assert np.abs(found - scale * planted.reshape(found.shape)).max() < 0.71
    assert np.abs(walk.packets[:].iq).max() == 32767


@pytest.fixture(params=["in memory", "on disk"])
def _sizes(request, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 5000)
        monkeypatch.setattr(spool, "BLOCK_BYTES", 100_000)


@pytest.mark.usefixtures("_sizes")
@pytest.mark.parametrize("gzipped", [False, True])
@pytest.mark.parametrize("save", [npz, mat, mat_struct, mat_7_3, mat_7_3_struct])
def test_complex_csi_in_every_container(tmp_path, save, gzipped):
    path = save(tmp_path, csi=CSI, los=1, **REST)
    if gzipped:
        path = saved(tmp_path, gzip.compress(path.read_bytes(), 1), f"{path.name}.gz")
    assert is_importable(path)
    assert_csi(walk := open_walk(path), CSI)
    for name, planted in REST.items():
        assert np.array_equal(getattr(walk.packets[:], name), planted)
    assert (list(walk.labels), walk.info.warnings) == ([(0, 1.4, Label.LOS)], ())


@pytest.mark.parametrize("size", [1e-9, 1, 1e9])
@pytest.mark.parametrize(
    "arrays",
    [
        lambda csi: {"H": csi.astype(np.complex64)},
        lambda csi: {"CSI_data": np.asfortranarray(csi)},
        lambda csi: {"arr_0": csi},
        lambda csi: {"iq": np.stack([csi.real, csi.imag], -1)},
        lambda csi: {"csi_real": csi.real, "csi_imag": csi.imag},
    ],
)
def test_any_usual_name_and_size_is_scaled_without_clipping(tmp_path, arrays, size):
    assert_csi(read_file(npz(tmp_path, **arrays(CSI * size), **REST)), CSI * size)


def test_whole_numbers_that_fit_are_kept_as_they_are(tmp_path):
    csi = np.round(CSI * 100)
    assert np.array_equal(read_file(npz(tmp_path, csi=csi, **REST)).packets.iq @ [1, 1j], csi)


def test_one_wild_packet_does_not_flatten_the_rest(tmp_path):
    csi = CSI.copy()
    csi[0] *= 1e6
    csi[1] = np.nan
    packets = read_file(npz(tmp_path, csi=csi, **REST)).packets
    assert packets.has_csi[:3].tolist() == [True, False, True]
    found = packets.iq[2] @ [1, 1j]
    np.testing.assert_allclose(
        found / np.abs(found).max(), csi[2] / np.abs(csi[2]).max(), atol=1e-4
    )


@pytest.mark.usefixtures("_sizes")
@pytest.mark.parametrize("order", list(permutations(range(4))))
def test_the_other_arrays_settle_the_order_of_the_axes(tmp_path, order):
    assert_csi(read_file(npz(tmp_path, csi=CSI.transpose(order), **REST)), CSI)


@pytest.mark.parametrize(
    "shape", [(56, 56), (128, 56), (70, 3, 2, 56), (70, 90), (70,), (70, 56, 20)]
)
def test_axes_that_nothing_settles_are_refused_with_the_order(tmp_path, shape):
    path = npz(tmp_path, csi=np.ones(shape, complex))
    assert "[packet, tone, rx, stream]" in refusal(read_file, path)


@pytest.mark.parametrize("csi", [CSI[:, :, 0, 0], CSI[:, :, 0, 0].T])
def test_a_bare_array_says_all_that_was_assumed(tmp_path, csi):
    np.save(tmp_path / "a.npy", csi)
    assert_csi(walk := read_file(tmp_path / "a.npy"), CSI[:, :, 0, 0])
    assert walk.packets.time_s[1] == 0.01
    assert np.isnan(walk.packets.rssi_dbm).all()
    assert np.array_equal(walk.packets.subcarriers, REST["subcarriers"])
    for name, warning in zip(
        ("time_s", "rssi_dbm", "subcarriers"), walk.info.warnings, strict=True
    ):
        assert f"no {name}" in warning


@pytest.mark.parametrize("shift", [np.asarray, np.fft.ifftshift])
def test_guard_tones_show_where_the_centre_of_an_fft_is(tmp_path, shift):
    tones = np.arange(-32, 32)
    channel = shift(np.where((tones != 0) & (abs(tones) <= 26), tones + 100j, 0))
    packets = read_file(npz(tmp_path, csi=np.tile(channel, (70, 1)))).packets
    assert packets.iq[0, packets.subcarriers == 7, 0, 0].tolist() == [[7, 100]]


@pytest.mark.parametrize(
    "times",
    [
        {"t": np.arange(70) / 50 + 1.8e9},
        {"timestamps": np.arange(70) * 20 + 1_800_000_000_000},
        {"timestamp": np.arange(70) * 20_000 + 5},
        {"time_ns": np.arange(70) * 20_000_000 + 1_800_000_000 * 10**9},
        {"timestamp_low": np.arange(70, dtype=np.uint32) * 20_000 - np.uint32(100_000)},
        {"fs": 50},
    ],
)
def test_times_in_the_usual_units(tmp_path, times):
    time_s = read_file(npz(tmp_path, csi=CSI, **times)).packets.time_s
    np.testing.assert_allclose(time_s, REST["time_s"], atol=1e-6)


def test_times_that_could_be_seconds_or_milliseconds_are_refused(tmp_path):
    assert "time_s, time_ms" in refusal(read_file, npz(tmp_path, csi=CSI, t=np.arange(70)))


def test_rssi_on_a_cards_own_scale_is_not_dbm(tmp_path):
    walk = read_file(npz(tmp_path, csi=CSI, rssi=np.full(70, 38)))
    assert (walk.info.rssi_unit, walk.packets.rssi_dbm[0].tolist()) == (Unit.DB, [38] * 3)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"csi": abs(CSI)}, "no phase"),
        ({"before": CSI, "after": CSI}, "Name one csi"),
        ({"weights": np.ones(3)}, "no CSI"),
        ({"csi_trace": np.array([{"csi": CSI[0]}] * 2)}, "in cells"),
    ],
)
def test_what_is_not_csi_is_named(tmp_path, arrays, cause):
    assert cause in refusal(read_file, mat(tmp_path, **arrays))


def test_the_rest_of_a_saved_workspace_is_passed_over(tmp_path):
    others = {"csi_trace": np.array([{"csi": CSI[0]}] * 2), "smoothed": CSI / 2, "h": 1.5, "s": "a"}
    assert_csi(read_file(mat(tmp_path, **others, csi=CSI, **REST)), CSI)


@given(
    st.lists(st.sampled_from([0, 1, 2, 3, 30]), max_size=5),
    st.sampled_from([complex, np.float16, np.int64, np.uint8, bool, str]),
    st.dictionaries(
        st.sampled_from(["t", "time_s", "rssi", "subcarriers", "tones", "los", "fs"]),
        st.tuples(
            st.sampled_from([(), (0,), (2,), (3,), (30,), (3, 30)]),
            st.sampled_from([-1, 0, 0.01, 1j, np.nan, 1e300]),
        ),
    ),
)
def test_any_arrays_give_a_walk_or_one_line(tmp_path_factory, shape, dtype, others):
    assume(np.prod(shape) < 10**5)
    arrays = {name: np.full(*value) for name, value in others.items()}
    path = npz(tmp_path_factory.getbasetemp(), csi=np.full(shape, -1).astype(dtype), **arrays)
    assert_sound_or_refused(path)


@pytest.mark.parametrize("save", [npz, mat, mat_7_3])
@pytest.mark.parametrize(
    ("stated", "mhz"),
    [
        ({"channel_mhz": np.repeat([2437, 5180], 35)}, [2437, 5180]),
        ({"channel": np.array([36])}, [5180]),
        ({"fc": np.array([2.437e9])}, [2437]),
        ({"center_freq": np.array([5.18])}, [5180]),
        ({"channel": np.arange(56.0)}, [0]),
        ({"channel": np.array([np.nan])}, [0]),
    ],
)
def test_the_channel_is_kept(tmp_path, save, stated, mhz):
    header = read_file(save(tmp_path, csi=CSI, **REST, **stated)).packets[:].header
    assert np.unique(header["channel_mhz"]).tolist() == mhz


@pytest.mark.parametrize("heard", [[7, 0x04F0210A1B2C], ["00:00:00:00:00:07", "04-F0-21-0A-1B-2C"]])
def test_the_busiest_transmitter_is_analysed(tmp_path, heard):
    packets = read_file(npz(tmp_path, csi=CSI, **REST, mac=np.repeat(heard, [20, 50]))).packets[:]
    assert packets.header["transmitter"][packets.usable].tolist() == [0x04F0210A1B2C] * 50


@pytest.mark.parametrize(
    "distance_m", [4.0, np.linspace(1, 3, 70), np.repeat([1, np.nan, 8], [25, 25, 20])]
)
def test_distances_become_marks(tmp_path, distance_m):
    walk = read_file(npz(tmp_path, csi=CSI, **REST, distance_m=distance_m))
    np.testing.assert_allclose(walk.marks.distance_at(REST["time_s"]), distance_m)


def test_a_zero_among_dbm_and_a_nan_among_labels_are_unknown(tmp_path):
    rest = REST | {"rssi_dbm": np.tile([-60, -62, 0], (70, 1))}
    walk = read_file(npz(tmp_path, csi=CSI, **rest, los=np.repeat([1, np.nan], 35)))
    np.testing.assert_array_equal(walk.packets[:].rssi_dbm[0], [-60, -62, np.nan])
    assert list(walk.labels) == [(0, 0.7, Label.LOS)]
