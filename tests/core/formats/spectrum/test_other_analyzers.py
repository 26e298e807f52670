import numpy as np
import pytest

from sightwalk.core.formats.files import is_importable, read_file
from sightwalk.core.measurements import Unit
from tests.core.formats.helpers import opened, refusal, saved

FREQUENCIES_HZ = 2_400_000_000 + 250_000 * np.arange(10)
LEVELS = -100.25 + 1.5 * np.arange(10)
NAN = np.nan


def traces(pattern):
    rows = zip(FREQUENCIES_HZ, LEVELS, strict=True)
    return "".join(pattern.format(hz=hz, mhz=hz / 1e6, khz=hz / 1e3, dbm=dbm) for hz, dbm in rows)


@pytest.mark.parametrize(
    "content",
    [
        traces("{mhz:.3f},{dbm}\r\n"),
        traces("{mhz:.3f};{dbm}\n").replace(".", ","),
        traces("{hz}, {dbm} \r\n"),
        traces("{hz}, {dbm} -20.00 -30.00 \r\n"),
        traces('"{hz:,}",{dbm}\n'),
        traces("{mhz},{dbm}\n").replace("-", "\N{MINUS SIGN}"),
        traces("{hz}\t {dbm} -20.00\n"),
        traces("{hz:.6e}\t{dbm}\n"),
        traces("{hz}.00,{dbm},nan\n"),
        "Frequency (kHz),Level\n" + traces("{khz},{dbm}\n"),
        "Site survey, 3rd floor\n\n" + traces("{mhz},{dbm}\n"),
    ],
)
def test_one_sweep_in_a_column(tmp_path, content):
    sweeps = opened(tmp_path, content).sweeps
    assert np.array_equal(sweeps.frequency_hz, FREQUENCIES_HZ)
    assert np.array_equal(sweeps.power_dbm, [LEVELS])


def test_qttinysa_csv_has_a_sweep_a_column_and_the_newest_first(tmp_path):
    sweeps = opened(tmp_path, traces("{hz}.00,{dbm},-50.00,nan\n").replace("-100.25", "nan")).sweeps
    np.testing.assert_array_equal(sweeps.power_dbm, [[-50] * 10, [NAN, *LEVELS[1:]]])


def test_a_damaged_first_row_is_not_taken_for_a_title(tmp_path):
    assert "line 1" in refusal(opened, tmp_path, "about " + traces("{mhz},{dbm}\n"))
    assert "line 1" in refusal(opened, tmp_path, SEGMENTS.replace("1000000.00", "n/a", 1))


def test_decimal_commas_between_commas_are_never_read_as_more_sweeps(tmp_path):
    content = traces("{hz}.00,{dbm}\n").replace(".", ",")
    assert "commas serve as both" in refusal(opened, tmp_path, content)


@pytest.mark.parametrize(
    "header", ["time_s,rssi", "distance_m,power_dbm", "Sample no,level", "x,y"]
)
def test_other_tables_are_not_taken_for_sweeps(tmp_path, header):
    rows = "".join(f"{n},{-50 - n}\n" for n in range(1, 20))
    assert not is_importable(saved(tmp_path, f"{header}\n{rows}"))


@pytest.mark.parametrize("corner", [1234, NAN])
def test_qttinysa_npy(tmp_path, corner):
    rows = [[corner, *FREQUENCIES_HZ], [1.8e9, *LEVELS], [1.8e9 + 0.5, *LEVELS - 1], [NAN] * 11]
    np.save(tmp_path / "sweeps.npy", rows)
    sweeps = read_file(tmp_path / "sweeps.npy").sweeps
    assert sweeps.time_s.tolist() == [0, 0.5]
    assert np.array_equal(sweeps.frequency_hz, FREQUENCIES_HZ)
    assert np.array_equal(sweeps.power_dbm, [LEVELS, LEVELS - 1])


SEGMENTS = """\
2026-03-02, 09:00:00.25, 2400000000, 2402000000, 1000000.00, 20, -50.5, -51
2026-03-02, 09:00:00.25, 2404000000, 2406000000, 1000000.00, 20, -54, -inf
2026-03-02, 09:00:00.25, 2402000000, 2404000000, 1000000.00, 20, -52, -53, -53
2026-03-02, 09:00:01.00, 2400000000, 2402000000, 1000000.00, 20, -60, -61
2026-03-02, 09:00:01.00, 2404000000, 2406000000, 1000000.00, 20, -64, -65
2026-03-02, 09:00:02.00, 2400000000, 2402000000, 1000000.00, 20, -7"""


@pytest.mark.parametrize("content", [SEGMENTS, SEGMENTS.replace(", ", ";").replace(".", ",")])
def test_segments_out_of_order_missing_and_cut(tmp_path, content):
    walk = opened(tmp_path, content)
    assert walk.sweeps.time_s.tolist() == [0, 0.75, 1.75]
    assert walk.sweeps.frequency_hz.tolist() == [2400e6 + 1e6 * n for n in range(6)]
    np.testing.assert_array_equal(
        walk.sweeps.power_dbm,
        [[-50.5, -51, -52, -53, -54, NAN], [-60, -61, NAN, NAN, -64, -65], [NAN] * 6],
    )
    assert "uncalibrated" in walk.info.warnings[0]


def test_a_segment_that_claims_absurdly_many_bins(tmp_path):
    content = "2026-03-02, 09:00:00, 0, 900000000000, 1, 20, -50, -51\n"
    assert "over the limit" in refusal(opened, tmp_path, content)


def test_soapy_power_pairs(tmp_path):
    def block(second, low_hz, levels):
        pairs = "".join(f"{low_hz + 1e6 * n} {level}\n" for n, level in enumerate(levels))
        start = f"2026-03-02 09:00:0{second}.000000"
        return f"# soapy_power output\n# Acquisition start: {start}\n#\n{pairs}\n"

    content = (
        block(0, 1e9, [-1, -2, -3]) + block(1, 1.003e9, [-4, -5, -6]) + block(2, 1e9, [-7, -8])
    )
    sweeps = opened(tmp_path, content).sweeps
    assert sweeps.time_s.tolist() == [0, 2]
    assert sweeps.frequency_hz.tolist() == [1e9 + 1e6 * n for n in range(6)]
    np.testing.assert_array_equal(
        sweeps.power_dbm, [[-1, -2, -3, -4, -5, -6], [-7, -8, *[NAN] * 4]]
    )


# Sweeps, bins, the first and last MHz, and the first level, as a text or hex viewer shows them.
REAL_FILES = {
    "2026-04-22-123201_RBW300_0.CSV": (5, 600, 2390, 2450, -117.06),
    "2026-04-25-215611_s0_d0.npy": (35, 1800, 2390, 2450, -122.5),
    "Cumulative_Format_SignalGenerator_CW_1400MHz_FM_modulation.csv": (
        236,
        112,
        1388.8,
        1411,
        -109.5,
    ),
    "RFExplorer_MultipleSweepData_2022_05_23_17_04_45.csv": (92, 112, 850, 1444.642, -96),
    "SignalGenerator_CW_1400MHz.rfe": (98, 112, 1375, 1424.554, -100.5),
    "Simple_Format_CW_1400MHz_FM.csv": (1, 112, 1388.8, 1411, -102.08),
    "WIFI_activity.rfe": (700, 112, 2400, 2484.241, -103),
    "hackrf_sweep.csv": (1, 2040, 2300.049, 2499.951, -58.75),
    "rtl_power_tiny.csv": (1, 3, 24.5, 26.5, -24.14),
}


@pytest.mark.parametrize("name", REAL_FILES)
def test_real_files(data, name):
    path = data / "spectrum" / name
    sweeps = read_file(path).sweeps
    found = (*sweeps.power_dbm.shape, *sweeps.frequency_hz[[0, -1]] / 1e6, sweeps.power_dbm[0, 0])
    assert found == pytest.approx(REAL_FILES[name], abs=0.001)
    assert np.isfinite(sweeps.power_dbm).all()
    assert is_importable(path)


def test_qttinysa_may_repeat_a_frequency(tmp_path):
    """Two analyzers that share a span both measure the seam."""
    frequencies, levels = (
        np.insert(FREQUENCIES_HZ, 4, FREQUENCIES_HZ[4]),
        np.insert(LEVELS, 4, -120),
    )
    np.savetxt(tmp_path / "a.CSV", np.c_[frequencies, levels, levels], "%.2f", ",")
    np.save(tmp_path / "a.npy", [[7, *frequencies], [1.8e9, *levels], [1.8e9 + 1, *levels]])
    for name in ("a.CSV", "a.npy"):
        sweeps = read_file(tmp_path / name).sweeps
        assert np.array_equal(sweeps.frequency_hz, FREQUENCIES_HZ)
        assert np.array_equal(sweeps.power_dbm, [LEVELS] * 2)


@pytest.mark.parametrize(("span_hz", "bins"), [(0, 1), (1000, 5)])
def test_qttinysa_on_a_span_too_narrow_for_its_numbers(tmp_path, span_hz, bins):
    frequencies, levels = np.float32(np.linspace(2.4e9, 2.4e9 + span_hz, 30)), [-90.0] * 30
    np.save(tmp_path / "a.npy", np.float32([[0, *frequencies], [1, *levels]]))
    np.savetxt(tmp_path / "a.CSV", np.c_[frequencies, levels, levels], "%.2f", ",")
    for name in ("a.CSV", "a.npy"):
        assert read_file(tmp_path / name).sweeps.power_dbm[0].tolist() == [-90] * bins


def test_frequencies_that_a_spreadsheet_rounded_are_not_merged(tmp_path):
    assert "rounded" in refusal(opened, tmp_path, traces("{hz:.3E},{dbm}\n"))


@pytest.mark.parametrize(
    ("header", "levels", "unit"),
    [
        ("Frequency (MHz),Level (dBmV)", LEVELS + 46.9897, Unit.DBM),
        ("Frequency [MHz],Level [dBµV]", LEVELS + 106.9897, Unit.DBM),
        ("freq_mhz,level_dbuv", LEVELS + 106.9897, Unit.DBM),
        ("Unit: dBuV\nAntenna gain: 3 dBi", LEVELS + 106.9897, Unit.DBM),
        ("Frequency (MHz),Power (dBW)", LEVELS - 30, Unit.DBM),
        ("Frequency (MHz),Power (mW)", 10 ** (LEVELS / 10), Unit.DBM),
        ("Frequency (MHz),Level (dBFS)", LEVELS, Unit.DB),
    ],
)
def test_levels_are_converted_as_the_heading_says(tmp_path, header, levels, unit):
    rows = "".join(f"{2400 + n},{level:.9g}\n" for n, level in enumerate(levels))
    walk = opened(tmp_path, f"{header}\n{rows}")
    np.testing.assert_allclose(walk.sweeps.power_dbm, [LEVELS], atol=1e-3)
    assert walk.info.spectrum_unit is unit


@pytest.mark.parametrize("unit", ["dBuV/m", "dBm/Hz", "dBc", "mV"])
def test_levels_in_any_other_unit_are_refused(tmp_path, unit):
    content = f"Frequency (MHz),Level ({unit})\n" + traces("{mhz},{dbm}\n")
    assert f"levels in {unit} cannot be converted" in refusal(opened, tmp_path, content)


def test_sweeps_under_a_header_are_not_qttinysas_and_keep_their_order(tmp_path):
    sweeps = opened(tmp_path, "Frequency (Hz),First,Second\n" + traces("{hz},{dbm},-50\n")).sweeps
    assert np.array_equal(sweeps.power_dbm, [LEVELS, [-50] * 10])
