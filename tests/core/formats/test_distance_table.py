import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.formats.distance_table import is_distance_table, read_distance_table
from sightwalk.core.formats.files import is_importable, read_file
from sightwalk.core.measurements import Unit
from sightwalk.core.walks.export import export_walk
from tests.core.formats.helpers import refusal, saved, saved_table
from tests.core.walks.helpers import some_walk

METRES = np.arange(1.0, 11)
DBM = -30 - 20 * np.log10(METRES)


def table(folder, header, distances=METRES, levels=DBM, form="csv"):
    rows = np.c_[distances, levels].tolist()
    return saved_table(folder / f"t.{form}", [header, *rows])


@pytest.mark.parametrize("form", ["csv", "xlsx", "csv.gz"])
@pytest.mark.parametrize(
    ("header", "distances", "levels"),
    [
        (["Distance (m)", "RSSI (dBm)"], METRES, DBM),
        (["distance_ft", "power_dbm"], METRES / 0.3048, DBM),
        (["distance", "rssi"], METRES, DBM),
        (["Range (m)", "Level (dBm)"], METRES, DBM),
        (["Distance to AP in feet", "Mean Rx power [dBm]"], METRES / 0.3048, DBM),
        (["d [km]", "Level (dBmV)"], METRES / 1000, DBM + 46.9897),
        (["Distance (m)", "Level (dBµV)"], METRES, DBM + 106.9897),
        (["Distance (m)", "Power (mW)"], METRES, 10 ** (DBM / 10)),
        (["Feet", "dBm"], METRES / 0.3048, DBM),
        (["meters", "AvgRSSI"], METRES, DBM),
        (["Distance (')", "RSSI mean"], METRES / 0.3048, DBM),
        ([], METRES, DBM),
    ],
)
def test_headings_and_units(tmp_path, header, distances, levels, form):
    path = table(tmp_path, header, distances, levels, form)
    found = read_distance_table(path)
    np.testing.assert_allclose(found.distance_m, METRES)
    np.testing.assert_allclose(found.power_dbm, DBM, atol=1e-4)
    assert (found.unit, found.is_loss) == (Unit.DBM, False)
    assert (is_distance_table(path), is_importable(path)) == (True, False)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_loss_falls_with_distance_and_is_never_dbm(tmp_path, sign):
    found = read_distance_table(
        table(tmp_path, ["Distance (m)", "Path loss (dB)"], levels=-sign * DBM)
    )
    np.testing.assert_allclose(found.power_dbm, DBM)
    assert (found.unit, found.is_loss) == (Unit.DB, True)


@pytest.mark.parametrize(("name", "offset"), [("Level (dB)", 0), ("RSSI", 95), ("RSSI", 50)])
def test_uncalibrated_levels_are_not_dbm(tmp_path, name, offset):
    path = table(tmp_path, ["Distance (m)", name], levels=DBM + offset)
    assert read_distance_table(path).unit is Unit.DB


def test_the_received_power_is_taken_from_among_its_neighbours(tmp_path):
    header = ["Tx power (dBm)", "Noise level (dBm)", "Distance (m)", "Path loss (dB)", "RSSI (dBm)"]
    path = saved_table(tmp_path / "t.xlsx", [header, [20, -95, 2, 60, -40]], Cover=[["Survey"]])
    assert read_distance_table(path).power_dbm.tolist() == [-40]


def test_a_sheet_that_is_not_read_is_named(tmp_path):
    rows = [["distance_m", "power_dbm"], [1, -40]]
    (warning,) = read_distance_table(saved_table(tmp_path / "t.xlsx", rows, Hall=rows)).warnings
    assert "'Readings'" in warning


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (["Distance (paces)", "RSSI (dBm)"], "'Distance (paces)' cannot be converted"),
        (["Distance (m)", "Level (dBµV/m)"], "cannot be converted"),
        (["Distance (m)", "Signal (%)"], "cannot be converted"),
        (["Distance (m)", "RSSI A (dBm)", "RSSI B (dBm)"], "two columns"),
        (["Distance (m)", "Tx power (dBm)"], "distance_m,power_dbm"),
    ],
)
def test_what_cannot_be_converted_is_refused(tmp_path, header, cause):
    assert cause in refusal(read_distance_table, table(tmp_path, header))


def test_sweeps_and_exports_are_not_distance_tables(tmp_path):
    export_walk(some_walk(1), tmp_path / "a.csv")
    falling = table(tmp_path, [], np.arange(1.0, 113), -60 - 20 * np.log10(np.arange(1, 113)))
    assert not any(map(is_distance_table, tmp_path.iterdir()))
    assert len(read_file(falling).sweeps) == 1


@pytest.mark.slow
@given(st.integers(0, 10**4), st.integers(0, 255))
def test_a_damaged_workbook_gets_one_line_or_its_own_values(tmp_path_factory, place, byte):
    path = table(tmp_path_factory.getbasetemp(), ["distance_m", "power_dbm"], form="xlsx")
    content = bytearray(path.read_bytes())
    content[place % len(content)] = byte
    path.write_bytes(content)
    if is_distance_table(path):
        np.testing.assert_allclose(read_distance_table(path).power_dbm, DBM)
    else:
        refusal(read_file, path)


@given(
    st.lists(st.tuples(st.integers(1, 10**5), st.integers(-12_000, 0)), min_size=1, max_size=20),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("|", "."), (" ", ",")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["", "Büro, 2. Stock", "Room 1; 2; 3 radios"]),
)
def test_distance_tables_in_any_dialect(tmp_path_factory, points, marks, encoding, ending, title):
    delimiter, decimal = marks
    rows = [f"{d / 100}{delimiter}{p / 100}".replace(".", decimal) for d, p in points]
    text = ending.join([title, f"Distance_m{delimiter}POWER_DBM", *rows])
    path = saved(tmp_path_factory.getbasetemp(), text.encode(encoding), "distances.csv")
    assert is_distance_table(path)
    found = read_distance_table(path)
    assert np.array_equal(np.c_[found.distance_m, found.power_dbm], np.array(points) / 100)


def test_a_reading_that_was_not_heard_is_nan(tmp_path):
    path = saved(tmp_path, "distance_m,power_dbm\n1,\u221240\n2,\n3,-inf\n")
    np.testing.assert_array_equal(read_distance_table(path).power_dbm, [-40, np.nan, np.nan])
