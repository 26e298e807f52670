import gzip

import numpy as np
import pytest

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.files import is_importable, read_file
from sightwalk.core.formats.sidecars import read_labels, read_marks, with_sidecars
from sightwalk.core.measurements import Label, Sweeps
from sightwalk.core.walks.export import export_walk
from tests.core.formats.helpers import (
    cumulative_csv,
    log,
    opened,
    refusal,
    saved,
    saved_table,
    steady_records,
)
from tests.core.walks.helpers import some_walk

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
        "start_s,end_s,condition,label\n0,1.5,dry,LOS\n1.5,1234.25,wet,NLOS\n",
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


def with_sidecar(folder, name, content):
    """Open a log of 10 s."""
    saved(folder, content, name)
    return opened(folder, log(steady_records(1000)), "a.dat")


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("labels", "start_s,end_s,label\n0,4000,LOS\n4000,10000,NLOS\n"),
        ("labels", "start_s,end_s,label\n0,4000,LOS\n"),
        ("labels", "start_s,end_s,label\n1800000000,1800000004,LOS\n"),
        ("labels", "start_s,end_s,label\n100,104,LOS\n"),
        ("labels", "start_s,end_s,label\n0,400,LOS\n400,1000,NLOS\n"),
        ("distance", "time_s,distance_m\n0,1\n10000,30\n"),
        ("distance", "time_s,distance_m\n1800000000,1\n1800000010,30\n"),
        ("route", "time_s,x_m,y_m\n0,1,1\n9000,2,2\n"),
        ("notes", "time_s,text\n5000,door\n"),
    ],
)
def test_a_sidecar_that_cannot_belong_is_refused(tmp_path, kind, content):
    message = refusal(with_sidecar, tmp_path, f"a.{kind}.csv", content)
    assert f"a.{kind}.csv" in message
    assert "seconds from" in message


@pytest.mark.parametrize("end", [10.5, 13, 99, 10**6])
def test_a_last_label_may_run_past_the_end(tmp_path, end):
    walk = with_sidecar(tmp_path, "a.labels.csv", f"start_s,end_s,label\n0,4,LOS\n4,{end},NLOS\n")
    assert list(walk.labels) == [(0, 4, Label.LOS), (4, walk.duration_s, Label.NLOS)]
    assert not walk.info.warnings


def test_marks_of_a_recording_that_was_cut_short_still_serve(tmp_path):
    walk = with_sidecar(tmp_path, "a.distance.csv", "time_s,distance_m\n0,0\n30,30\n")
    assert walk.marks.distance_at(5) == 5
    assert "after the end of the walk" in walk.info.warnings[0]


@pytest.mark.parametrize("form", ["csv", "xlsx", "csv.gz"])
def test_every_sidecar_in_the_units_that_it_states(tmp_path, form):
    tables = {
        "labels": [["From (ms)", "To (ms)", "LOS/NLOS"], [0, 1234, "LOS"], [1234, 9000, 0]],
        "distance": [["Time [s]", "Distance from AP (ft)"], [0, 10], [1.234, 100]],
        "route": [["time_s", "X (cm)", "Y (cm)"], [2, 300, -50], [1, 100, 200], [3, None, None]],
        "notes": [["Time (min)", "Note"], [0.1, "door, shut"], [0.05, "Süd"]],
    }
    for kind, rows in tables.items():
        saved_table(tmp_path / f"a.{kind}.{form}", [["Plant 2"], [], *rows])
    walk = opened(tmp_path, gzip.compress(log(steady_records(1000))), "a.dat.gz")
    assert list(walk.labels) == [(0, 1.234, Label.LOS), (1.234, 9, Label.NLOS)]
    np.testing.assert_allclose(list(walk.marks), [(0, 3.048), (1.234, 30.48)])
    np.testing.assert_allclose(list(walk.route), [(1, 1, 2), (2, 3, -0.5), (3, np.nan, np.nan)])
    assert walk.notes == ((3, "Süd"), (6, "door, shut"))
    assert [path.name for path in tmp_path.iterdir() if is_importable(path)] == ["a.dat.gz"]


def test_a_name_with_no_room_for_a_sidecar(tmp_path):
    assert len(opened(tmp_path, log(steady_records(5)), "x" * 251 + ".dat").packets) == 5


def test_someone_elses_spectrum_file_is_no_sidecar(tmp_path):
    export_walk(some_walk(1, sweeps=Sweeps.empty()), tmp_path / "a.csv")
    theirs = saved(tmp_path, cumulative_csv(), "a.spectrum.csv")
    assert is_importable(theirs)
    assert not len(read_file(tmp_path / "a.csv").sweeps)


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_notes_have_one_number_to_show_their_delimiter(tmp_path, delimiter):
    content = "Time,Note\n0.5,rooms 1 2 3\0\n2,lift\n".replace(",", delimiter)
    walk = with_sidecar(tmp_path, "a.notes.csv", content)
    assert walk.notes == ((0.5, "rooms 1 2 3"), (2, "lift"))


def test_a_note_past_the_limit_is_refused(tmp_path):
    (tmp_path / "a.notes.csv").write_text(f"time_s,text\n1,{'word ' * 500}\n")
    with pytest.raises(FormatError, match="line 2, a note has over 2,000 characters"):
        with_sidecars(some_walk(), tmp_path / "a.dat")
