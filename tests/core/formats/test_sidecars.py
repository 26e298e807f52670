import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.formats.distance_table import is_distance_table, read_distance_table
from sightwalk.core.formats.files import is_importable
from sightwalk.core.formats.sidecars import read_labels, read_marks
from sightwalk.core.measurements import Label
from tests.core.formats.helpers import log, opened, refusal, saved, steady_records

LABELS = "start_s,end_s,label\n0,1.5,LOS\n1.5,1234.25,NLOS\n"


@pytest.mark.parametrize(
    "content",
    [
        LABELS,
        LABELS.replace(",", ";").replace(".", ","),
        LABELS.replace(",", "\t").replace("\n", "\r"),
        LABELS.replace(",", " , ").swapcase(),
        LABELS.replace(",", "   "),
        LABELS.encode("utf-8-sig"),
        "# " + LABELS,
        "start_s,end_s,label\n(s),(s)\n0 s,1.5s,LOS,door\n1.5 s,1234.25 s,NLOS\n",
        LABELS.replace(",", "\t").encode("utf-16"),
        "Büro 2; Süd, Nord\n,,\n".encode("cp1252") + LABELS.replace("\n", "\n\n").encode(),
        "sep=;\n;Label;End (s);Start (s);Note\n;0;1.234,25;1,5;door\n;1;1,5;0\n",
        'start_s,end_s,label,note\n"0","1,5",los,"two\nlines"\n"1,5","1 234,25",Non-LOS\n',
        'start_s,end_s,label\n0,1,LOS\n# a slip\n.5,1.5,LOS\n1.5,"1,234.25",NLOS\n2000,2001,\n',
    ],
)
def test_labels_as_they_are_really_saved(tmp_path, content):
    labels = read_labels(saved(tmp_path, content))
    assert list(labels) == [(0, 1.5, Label.LOS), (1.5, 1234.25, Label.NLOS)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("0,1,LOS\n", "no header row"),
        ("start_s,end_s,label\n0,1,maybe\n", "line 2, 'maybe' is not a label"),
        ("start_s,end_s,label\n0,1:30,LOS\n", "line 2, '1:30' is not a number"),
        ("start_s,end_s,label\n#REF!,1,LOS\n", "line 2, '#REF!' is not a number"),
        ("start_s,end_s,label\n0,500 ms,LOS\n", "line 2, '500 ms' is not a number"),
        ("start_s,end_s,label\n2,1,LOS\n", "line 2, a span needs"),
        ("start_s,end_s,label\n0,,LOS\n", "line 2, a span needs"),
        ("start_s,end_s,label\n0,2,LOS\n1,3,NLOS\n", "line 3, the span overlaps"),
        ("start_s,end_s,label\n0,1,5,LOS\n", "line 2"),
        ("start_s,end_s,label\n0,1,1,LOS\n", "line 2, there are more values"),
        ('start_s,end_s,label,note\n0,1,LOS,"door\n1,2,NLOS\n', "line 2, a quote is not closed"),
        ("start_s,end_s,label,label\n0,1,LOS,NLOS\n", "two columns"),
    ],
)
def test_faults_in_labels_are_named(tmp_path, content, cause):
    message = refusal(read_labels, saved(tmp_path, content, "a.labels.csv"))
    assert cause in message
    assert "a.labels.csv" in message


@pytest.mark.parametrize(
    ("rows", "time_s"),
    [
        ("79.806,40", 79.806),
        ("79,806;40", 79.806),
        ("79.806;40", 79.806),
        ("79,806\t40,5", 79.806),
        ("1.234;2\n1.300,5;2", 1234),
        ('"1,234",2\n"1,300.5",2', 1234),
    ],
)
def test_three_digits_after_a_mark_are_settled_by_the_rest(tmp_path, rows, time_s):
    delimiter = next(mark for mark in ";\t," if mark in rows)
    marks = read_marks(saved(tmp_path, f"time_s{delimiter}distance_m\n{rows}\n"))
    assert marks.time_s[0] == time_s


@pytest.mark.parametrize(
    "content", ["time_s\tdistance_m\n1,234\t2", "time_s;distance_m\n1.234;2,5"]
)
def test_a_number_that_nothing_settles_is_refused(tmp_path, content):
    assert "thousands separator" in refusal(read_marks, saved(tmp_path, content))


def test_decimal_commas_between_commas_are_refused(tmp_path):
    assert "decimal commas" in refusal(read_marks, saved(tmp_path, "time_s,distance_m\n1,2,5\n"))


def test_sidecars_join_their_file(tmp_path):
    saved(tmp_path, "start_s,end_s,label\n0,0.5,LOS\n0.5,99,NLOS\n", "a.b.labels.csv")
    saved(tmp_path, "time_s,distance_m\n0,2\n0.4,2\n0.4,\n", "a.b.distance.CSV")
    walk = opened(tmp_path, log(steady_records(100)), "a.b.dat")
    assert list(walk.labels) == [(0, 0.5, Label.LOS), (0.5, walk.duration_s, Label.NLOS)]
    np.testing.assert_array_equal(walk.marks.distance_at([0.2, 0.6]), [2, np.nan])
    assert not walk.info.warnings
    assert [path.name for path in tmp_path.iterdir() if is_importable(path)] == ["a.b.dat"]


def test_labels_on_another_clock_are_pointed_out(tmp_path):
    saved(tmp_path, "start_s,end_s,label\n5000,6000,LOS\n", "a.labels.csv")
    (warning,) = opened(tmp_path, log(steady_records(100)), "a.dat").info.warnings
    assert "after the end of the walk" in warning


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
    assert np.array_equal(np.transpose(read_distance_table(path)), np.array(points) / 100)


def test_a_reading_that_was_not_heard_is_nan(tmp_path):
    _, power_dbm = read_distance_table(
        saved(tmp_path, "distance_m,power_dbm\n1,\u221240\n2,\n3,-inf\n")
    )
    np.testing.assert_array_equal(power_dbm, [-40, np.nan, np.nan])
