import struct
from datetime import UTC, datetime

import numpy as np
import pytest

from tests.core.formats.helpers import FREQUENCIES_HZ, LEVELS, cumulative_csv, opened, refusal, rfe

CLEAN = cumulative_csv()


def assert_planted(walk, time_s=(0, 0.5, 0.875)):
    assert walk.sweeps.time_s.tolist() == list(time_s)
    assert np.array_equal(walk.sweeps.frequency_hz, FREQUENCIES_HZ)
    assert np.array_equal(walk.sweeps.power_dbm, LEVELS)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",.", ",#").replace(".", ",").replace("#", "."),
        CLEAN.replace(",.", ",0."),
        CLEAN.replace(",.", ","),
        CLEAN.replace("\r\n", ",,\r\n,,,\r\n").upper(),
        CLEAN.encode("utf-16"),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        CLEAN.replace("2402.277", "2402.277,Remarks").replace("-102", "-102,door open"),
        "\n".join(",".join(reversed(line.split(","))) for line in CLEAN.splitlines()),
        "Messung Süd; 2. Stock\n\n".encode("cp1252") + CLEAN.encode(),
    ],
)
def test_cumulative_csv_as_it_is_really_saved(tmp_path, content):
    walk = opened(tmp_path, content)
    assert_planted(walk)
    assert not walk.info.warnings


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("2026-03-02", "2026-03-03"),
        ("3/2/2026", "3/3/2026"),
        ("02/03/2026", "03/03/2026"),
        ("31.12.26", "01.01.27"),
        ("31-Jan-26", "1-Feb-26"),
    ],
)
@pytest.mark.parametrize("times", [("23:59:59", "0:00:00"), ("11:59:59 PM", "12:00:00 AM")])
def test_a_recording_past_midnight_in_any_date_order(tmp_path, before, after, times):
    content = cumulative_csv((before, before, after), (times[0], *times))
    assert_planted(opened(tmp_path, content))


def test_dates_that_could_be_either_way_round(tmp_path):
    content = cumulative_csv(("01/02/2026", "01/02/2026", "03/05/2026"))
    assert "day first or month first" in refusal(opened, tmp_path, content)


def test_the_milliseconds_say_nothing_of_the_decimal_mark(tmp_path):
    content = "Sweep;Date;Time;Milliseconds;850;855,357\n0;23.05.2022;17:02:28;.475;-96;-98,5\n"
    assert opened(tmp_path, content).sweeps.frequency_hz.tolist() == [850e6, 855.357e6]


def test_a_clock_set_back_is_a_gap(tmp_path):
    walk = opened(tmp_path, cumulative_csv(times=("02:59:59", "02:59:59", "02:00:00")))
    assert_planted(walk, (0, 0.5, 1))
    assert [(gap.start_s, gap.end_s) for gap in walk.gaps] == [(0.5, 1)]


def test_infinite_and_missing_levels_are_holes(tmp_path):
    walk = opened(tmp_path, CLEAN.replace("-45.5", "-inf").replace("-91.5", ""))
    assert np.argwhere(np.isnan(walk.sweeps.power_dbm)).tolist() == [[0, 2], [1, 1]]


def test_a_file_cut_inside_a_number_gives_no_false_level(tmp_path):
    walk = opened(tmp_path, CLEAN[: CLEAN.index("-47.5") + 2])
    np.testing.assert_array_equal(walk.sweeps.power_dbm[2], [-98, -92, np.nan, np.nan])
    assert walk.info.warnings


def test_rows_one_level_short_of_their_header(tmp_path):
    sweeps = opened(tmp_path, CLEAN.replace("2402.277", "2402.277,2403.036")).sweeps
    assert np.array_equal(sweeps.frequency_hz, FREQUENCIES_HZ)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("-91.5", "-91,5", "line 8, there are more values"),
        ("Milliseconds", "ms", "Milliseconds row is missing"),
        ("2400.759", "about 2400.759", "line 6, 'about 2400.759' is not a number"),
        ("-91.5", "oops", "line 8, 'oops' is not a number"),
        ("-91.5", "-915", "-915 cannot be a level"),
        ("09:00:01", "09:00", "line 9, '09:00' is not a time"),
        ("2400.759", "2400.000", "do not rise"),
    ],
)
def test_faults_are_named(tmp_path, old, new, cause):
    assert cause in refusal(opened, tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize("version", [2, 3, 4, 5])
def test_rfe_with_times(tmp_path, version):
    walk = opened(tmp_path, rfe(version))
    assert_planted(walk, (0, 0.5, 1))
    assert walk.info.started_utc == datetime(2026, 3, 2, 7, tzinfo=UTC)


def test_rfe_without_times_says_what_it_assumed(tmp_path):
    walk = opened(tmp_path, rfe(1))
    assert_planted(walk, (0, 0.188, 0.376))
    assert "0.188 s" in walk.info.warnings[0]


def test_a_cut_rfe_keeps_its_whole_sweeps(tmp_path):
    walk = opened(tmp_path, rfe(2)[:-5])
    assert np.array_equal(walk.sweeps.power_dbm, LEVELS[:2])
    assert "cut" in walk.info.warnings[0]


def test_absurd_and_unknown_rfe(tmp_path):
    assert "over the limit" in refusal(opened, tmp_path, rfe(3, count=2**32 - 1))
    assert "version 6" in refusal(opened, tmp_path, rfe(6))
    no_step = rfe(2).replace(struct.pack("<d", 0.758929), bytes(8))
    assert "damaged" in refusal(opened, tmp_path, no_step)
