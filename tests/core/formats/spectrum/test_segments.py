"""Logs are written here by each program's own arithmetic, with a level that tells its frequency."""

import gzip
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.measurements import Unit
from tests.core.formats.helpers import opened


def level_at(frequency_hz):
    return np.round(-60 + 20 * np.sin(np.asarray(frequency_hz) / 777), 2)


def rtl_power(hops, hop_hz, fft_size, crop, sweeps=2):
    """Give the log, and the frequency of every bin in it."""
    rate = int(hop_hz / (1 - crop))
    half_span = int(rate * int(fft_size * (1 - crop)) / (2 * fft_size))
    left_out = int(fft_size * crop / 2)
    offsets_hz = (np.arange(left_out, fft_size - left_out) - fft_size / 2) * rate / fft_size
    centres = [100_000_000 + hop * hop_hz + hop_hz // 2 for hop in range(hops)]
    rows = []
    for second, centre in ((second, centre) for second in range(sweeps) for centre in centres):
        levels = [f"{level:.2f}" for level in level_at(centre + offsets_hz)]
        start = f"2026-03-02, 09:00:0{second}, {centre - half_span}, {centre + half_span}"
        rows.append(", ".join([start, f"{rate / fft_size:.2f}, 16", *levels, levels[-1]]))
    return "\n".join(rows) + "\n", np.sort(np.add.outer(centres, offsets_hz), axis=None)


@pytest.mark.slow
@given(
    st.integers(1, 3),
    st.integers(1_000_000, 2_000_000),
    st.sampled_from([4, 32, 256, 1024]),
    st.sampled_from([0, 0.1, 0.2, 0.25, 0.3, 0.5]),
)
def test_rtl_power_at_any_crop(tmp_path_factory, hops, hop_hz, fft_size, crop):
    content, true_hz = rtl_power(hops, hop_hz, fft_size, crop)
    walk = opened(tmp_path_factory.getbasetemp(), content)
    found_hz = walk.sweeps.frequency_hz
    assert np.abs(found_hz[:, None] - true_hz).min(axis=0).max() <= 2
    np.testing.assert_allclose(walk.sweeps.power_dbm, [level_at(found_hz)] * 2, atol=0.07)
    assert walk.info.spectrum_unit is Unit.DB


def test_rtl_power_bins_so_fine_that_their_width_is_misprinted(tmp_path):
    content, true_hz = rtl_power(1, 1_000_000, 2**16, 0, sweeps=1)
    np.testing.assert_allclose(
        opened(tmp_path, content).sweeps.frequency_hz, true_hz, rtol=0, atol=0.01
    )


def hackrf(record, sweeps=3, bins=51):
    """Each tuning gives two segments, 10 MHz apart."""
    lows = [2_400_000_000 + 5_000_000 * n for n in (0, 2, 1, 3)]
    offsets_hz = (np.arange(bins) + 0.5) * 5e6 / bins
    return [record(n, low, level_at(low + offsets_hz)) for n in range(sweeps) for low in lows]


def hackrf_row(time):
    def row(sweep, low, levels):
        start = f"2026-03-02, {time(sweep)}, {low}, {low + 5_000_000}, {5e6 / len(levels):.2f}"
        return f"{start}, {4 * len(levels)}, {', '.join(map(str, levels))}\n".encode()

    return row


def hackrf_record(_, low, levels):
    return struct.pack(f"<IQQ{len(levels)}f", 16 + 4 * len(levels), low, low + 5_000_000, *levels)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "record",
    [hackrf_row("09:00:00.{}00000".format), hackrf_row(lambda _: "09:00:00"), hackrf_record],
    ids=["text", "whole seconds", "binary"],
)
def test_hackrf_bins_are_centred_and_its_sweeps_in_order(tmp_path, record, pack):
    sweeps = opened(tmp_path, pack(b"".join(hackrf(record)))).sweeps
    true_hz = 2.4e9 + (np.arange(204) + 0.5) * 5e6 / 51
    np.testing.assert_allclose(sweeps.frequency_hz, true_hz, rtol=0, atol=0.5)
    np.testing.assert_allclose(sweeps.power_dbm, [level_at(true_hz)] * 3, atol=0.011)
    assert (np.diff(sweeps.time_s) > 0).all()


@pytest.mark.parametrize("record", [hackrf_row("09:00:00.{}00000".format), hackrf_record])
def test_a_log_that_was_cut_keeps_its_bins(tmp_path, record):
    whole = opened(tmp_path, content := b"".join(hackrf(record))).sweeps
    cut = opened(tmp_path, content[:-50]).sweeps
    assert np.array_equal(cut.frequency_hz, whole.frequency_hz)
    known = np.isfinite(cut.power_dbm)
    assert (known[:2].all(), known[2, -1]) == (True, False)
    assert np.array_equal(cut.power_dbm[known], whole.power_dbm[known])


@pytest.mark.parametrize("form", ["rtl_power", "linear", "soapy_power_bin"])
def test_soapy_power_gives_the_centre_of_its_first_bin(tmp_path, form):
    step_hz, content = 2.56e6 / 30, b""
    true_hz = 433e6 + step_hz * np.arange(60)
    for second, own_hz in ((n, own_hz) for n in range(2) for own_hz in np.split(true_hz, 2)):
        edges, levels = (own_hz[0], own_hz[-1] + step_hz, step_hz), level_at(own_hz).astype("<f4")
        if form == "soapy_power_bin":
            fields = (2, 1.8e9 + second, 1.8e9 + second + 0.4, *edges, 4096, levels.nbytes)
            content += b"SDRFF" + struct.pack("<BdddddQQ2x", *fields) + levels.tobytes()
        else:
            levels = 10 ** (levels / 10) if form == "linear" else levels
            cells = ["2026-03-02", f"09:00:0{second}", *edges, 4096, *levels]
            content += ", ".join(map(str, cells)).encode() + b"\n"
    sweeps = opened(tmp_path, content).sweeps
    assert sweeps.time_s.tolist() == [0, 1]
    np.testing.assert_allclose(sweeps.frequency_hz, true_hz, rtol=0, atol=0.5)
    np.testing.assert_allclose(sweeps.power_dbm, [level_at(true_hz)] * 2, atol=1e-3)
