import os
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import FormatError, NotEnoughDataError, StorageError
from sightwalk.core.measurements import Label
from sightwalk.core.walks.assessment import Grade
from sightwalk.core.walks.campaign.campaign import Campaign, totals
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE, Plan, Remarks
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk, open_walks
from sightwalk.core.walks.walk_file import write_walk
from tests.core.formats.helpers import cumulative_csv, saved
from tests.core.walks.helpers import INFO, ROUTER, names_in, remarks_of, some_walk, write_log

DELETE = """
import sys, pathlib
from sightwalk.core.walks.campaign.campaign import Campaign
walk = pathlib.Path(sys.argv[1])
Campaign(walk.parent).delete(walk)
"""


@pytest.fixture
def campaign(tmp_path):
    campaign = Campaign(tmp_path)
    for seconds in (2, 4):
        write_walk(campaign.next_walk_path(), some_walk(seconds))
    return campaign


@pytest.fixture
def first(campaign):
    return campaign.folder / "walk 001.h5"


def test_an_empty_folder_is_a_campaign_and_looking_leaves_no_trace(tmp_path):
    campaign = Campaign(tmp_path)
    assert (campaign.name, campaign.plan, campaign.listing().entries) == (tmp_path.name, Plan(), [])
    assert totals([]).seconds == 0
    assert names_in(tmp_path) == []


def test_the_plan_is_kept_along_with_comments_written_by_hand(campaign, first):
    file = campaign.folder / CAMPAIGN_FILE
    file.write_bytes(b"\xef\xbb\xbf# Ask at the gate.\r\nchannel = 6 # not 11\r\ndwell_s = 5\r\n")
    campaign.exclude(first)
    changes = {"site": 'Werk "Süd"', "transmitter": ROUTER, "points_m": (1.0, 2.5)}
    campaign.update(**changes, nlos_rule="Glass counts.\nMy body too.", receiver_height_m=1.2)
    campaign.update(receiver_height_m=None)
    assert Campaign(campaign.folder).plan == Plan(
        **changes, channel=6, dwell_s=5, nlos_rule="Glass counts.\nMy body too."
    )
    assert "# not 11" in file.read_text("utf-8")
    assert 'transmitter = "04:f0:21:0a:1b:2c"' in file.read_text("utf-8")
    assert campaign.walk_info().site == 'Werk "Süd"'
    with pytest.raises(FormatError, match=r"^points_m must be"):
        campaign.update(points_m=(1.0, -2.0))


@pytest.mark.slow
@given(st.text(st.characters(codec="utf-8")))
def test_any_note_stays_text(tmp_path_factory, note):
    campaign = Campaign(tmp_path_factory.mktemp("notes"))
    campaign.annotate(campaign.folder / "a.h5", note)
    assert remarks_of(campaign.folder / "a.h5") == Remarks(note.strip())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"site = Plant 2", "line 1"),
        (b"dwell_s = 2,5", "decimals a point"),
        (b'Site = "A"', "Use site"),
        (b'channel = "six"', "channel must be a Wi-Fi channel"),
        (b"points_m = 5", "list of distances"),
        (b"dwell_s = nan", "dwell_s must be"),
        (b'transmitter = "router"', "not a MAC address"),
        (b'[walks."walk 001.h5"]\nexclude = true', "Use excluded"),
        (b'[walks."walk 001.h5"]\nexcluded = "yes"', "true or false"),
        (b'[walks."walk 001.h5"]\nsite = "A"', "Move it above"),
        (b"[walks.first.h5]\nexcluded = true", "file name in quotes"),
        (b'site = "S\xfcd"', "UTF-8"),
        (b"version = 3\nnovelty = 1", "newer Sightwalk"),
    ],
)
def test_a_mistake_is_named_and_stops_neither_listing_nor_recording(campaign, first, text, message):
    (campaign.folder / CAMPAIGN_FILE).write_bytes(text)
    campaign = Campaign(campaign.folder)
    assert message in campaign.problem
    assert len(campaign.listing().entries) == 2
    assert campaign.next_walk_path().name == "walk 003.h5"
    with pytest.raises(FormatError, match=message):
        campaign.annotate(first, "lost?")
    with pytest.raises(FormatError, match=message):
        open_walks(campaign.folder)
    assert (campaign.folder / CAMPAIGN_FILE).read_bytes() == text


def test_a_number_is_never_given_twice(campaign, first):
    campaign.rename(campaign.folder / "walk 002.h5", "stairs")
    first.unlink()
    assert Campaign(campaign.folder).next_walk_path().name == "walk 003.h5"
    write_walk(campaign.folder / "Walk 41 copied in.h5", some_walk(1))
    campaign.delete(campaign.folder / "Walk 41 copied in.h5")
    assert Campaign(campaign.folder).next_walk_path().name == "walk 042.h5"


def test_the_list_shows_every_kind_of_walk_and_follows_changes(campaign, first):
    (campaign.folder / "broken.h5").write_bytes(first.read_bytes()[:3000])
    writer = JournalWriter(campaign.next_walk_path(), INFO)
    broken, one, two, live = campaign.listing().entries
    assert "damaged" in broken.problem
    assert (one.name, one.summary.seconds, two.summary.nlos_s) == ("walk 001", 2, 2)
    assert (live.name, live.in_use, live.summary) == ("walk 003", True, None)
    assert (
        totals(campaign.listing().entries).walks,
        totals(campaign.listing().entries).packets,
    ) == (2, 600)

    writer.abandon()
    with Editor(first) as editor:
        editor.relabel(0, 2, Label.LOS)
        _, edited, unchanged, recovered = campaign.listing().entries
    assert edited.summary.los_s == 2
    assert unchanged.summary is two.summary
    assert recovered.assessment.grade is Grade.REDO


def test_remarks_and_sidecars_follow_a_rename(campaign, first):
    campaign.annotate(first, "door was open")
    campaign.exclude(first)
    renamed = campaign.rename(first, " b & co v1.2.h5")
    assert renamed.name == "b & co v1.2.h5"
    assert remarks_of(renamed) == Remarks("door was open", True)
    assert remarks_of(first) == Remarks()
    assert campaign.rename(renamed, "B & Co v1.2").name == "B & Co v1.2.h5"

    log = write_log(campaign.folder / "old.npz")
    (campaign.folder / "old.labels.csv").write_text("start_s,end_s,label\n0,0.5,NLOS\n")
    assert list(open_walk(campaign.rename(log, "new")).labels) == [(0, 0.5, Label.NLOS)]


@pytest.mark.parametrize(
    "name",
    [
        *("", " ", "../up", "a/b", "a\\b", "C:", ".hidden", "..", "nul", "COM1.old", "a\nb", "a\0"),
        *("é" * 100, "walk 002", "WALK 002", "walk 002.h5"),
    ],
)
def test_a_name_that_is_no_plain_free_file_name_is_refused(campaign, first, name):
    before = names_in(campaign.folder)
    with pytest.raises(StorageError):
        campaign.rename(first, name)
    assert names_in(campaign.folder) == before


def test_a_rename_does_not_mix_up_one_walk_with_the_files_of_another(campaign):
    (campaign.folder / "new.labels.csv").write_text("start_s,end_s,label\n")
    with pytest.raises(StorageError, match=r"new\.labels\.csv is already"):
        campaign.rename(write_log(campaign.folder / "old.npz"), "new")
    with pytest.raises(StorageError, match=r"old\.npz is already"):
        campaign.rename(campaign.folder / "walk 001.h5", "old")


def test_a_walk_in_use_is_neither_renamed_nor_deleted(campaign, first):
    writer = JournalWriter(campaign.next_walk_path(), INFO)
    with Editor(first):
        for path in (first, writer.path):
            with pytest.raises(StorageError, match="being recorded, saved or edited"):
                campaign.rename(path, "other")
            with pytest.raises(StorageError, match="being recorded, saved or edited"):
                campaign.delete(path)
    writer.close(3)
    assert open_walk(campaign.rename(writer.path, "other")).duration_s == 3


def test_a_deleted_walk_is_in_the_trash(campaign, first):
    content = first.read_bytes()
    # The trash's place is fixed when its library is imported, so ask a new process.
    subprocess.run([sys.executable, "-c", DELETE, first], check=True)
    assert [entry.name for entry in campaign.listing().entries] == ["walk 002"]
    assert Path(os.environ["XDG_DATA_HOME"], "Trash/files/walk 001.h5").read_bytes() == content


def test_training_leaves_out_excluded_walks_unless_they_are_named(campaign, first, monkeypatch):
    second, inner = campaign.folder / "walk 002.h5", campaign.folder / "day 2" / "a.h5"
    inner.parent.mkdir()
    write_walk(inner, some_walk(1))
    campaign.exclude(first)
    campaign.exclude(inner)
    assert used(campaign.folder) == [second]
    assert used([campaign.folder, first]) == [first, second]
    monkeypatch.chdir(inner.parent)
    with pytest.raises(NotEnoughDataError, match="excluded"):
        used(".")
    campaign.exclude(inner, False)
    assert used(".") == [Path("a.h5")]


def used(sources):
    return [walk.path for walk in open_walks(sources)]


@pytest.mark.parametrize("key", ["walk 001.h5", "walk 001", "Walk 001.H5", "./walk 001.h5 "])
def test_an_exclusion_may_be_typed_as_the_window_shows_the_name(campaign, key):
    (campaign.folder / CAMPAIGN_FILE).write_text(f'[walks."{key}"]\nexcluded = true\n')
    assert used(campaign.folder) == [campaign.folder / "walk 002.h5"]


def test_a_typed_exclusion_follows_its_walk_once_it_has_been_seen(campaign, first):
    file = campaign.folder / CAMPAIGN_FILE
    file.write_text('[walks."walk 001"]  # the door\nexcluded = true\n')
    used(campaign.folder)
    first.rename(campaign.folder / "other.h5")
    assert used(campaign.folder) == [campaign.folder / "walk 002.h5"]
    assert "# the door" in file.read_text()


def test_an_entry_whose_name_is_retyped_is_about_the_walk_now_named(campaign, first):
    campaign.exclude(first)
    file = campaign.folder / CAMPAIGN_FILE
    file.write_text(file.read_text().replace("walk 001", "walk 002"))
    assert used(campaign.folder) == used(campaign.folder) == [first]


def test_remarks_stay_with_the_recording_when_another_takes_its_name(campaign, first):
    campaign.exclude(first)
    (campaign.folder / "old").mkdir()
    moved = first.rename(campaign.folder / "old" / "x.h5")
    (campaign.folder / "walk 002.h5").rename(first)
    campaign.annotate(first, "the good one")
    assert remarks_of(first) == Remarks("the good one")
    assert remarks_of(moved) == Remarks(excluded=True)
    assert used(campaign.folder) == [first]


def test_a_remark_that_matches_nothing_is_reported_unless_its_walk_was_trashed(campaign, first):
    campaign.exclude(first)
    subprocess.run([sys.executable, "-c", DELETE, first], check=True)
    assert not open_walks(campaign.folder).inputs.warnings
    with (campaign.folder / CAMPAIGN_FILE).open("a") as file:
        file.write('[walks."wlak 002.h5"]\nexcluded = true\n')
    ((file, warning),) = open_walks(campaign.folder).inputs.warnings
    assert (file.name, '"wlak 002.h5" matches no recording' in warning) == (CAMPAIGN_FILE, True)


RENAME_AND_DIE = """
import os, sys, pathlib
from sightwalk.core.walks.campaign.campaign import Campaign
log, steps = pathlib.Path(sys.argv[1]), [int(sys.argv[2])]
def die(event, arguments):
    if event in {"os.rename", "os.link", "os.remove"}:
        steps[0] -= 1
        if not steps[0]:
            os._exit(9)
sys.addaudithook(die)
Campaign(log.parent).rename(log, "new")
"""


@pytest.mark.slow
def test_a_kill_at_any_step_of_a_rename_keeps_the_exclusion_and_the_labels(tmp_path):
    for step in count(1):
        (folder := tmp_path / str(step)).mkdir()
        log = write_log(folder / "old.npz")
        (folder / "old.labels.csv").write_text("start_s,end_s,label\n0,0.5,NLOS\n")
        (folder / CAMPAIGN_FILE).write_text('[walks."old.npz"]\nexcluded = true\n')
        ended = subprocess.run([sys.executable, "-c", RENAME_AND_DIE, log, str(step)])
        (entry,) = Campaign(folder).listing().recordings
        assert (entry.excluded, entry.summary.nlos_s) == (True, 0.5), step
        if ended.returncode != 9:
            break
    assert (ended.returncode, step > 5) == (0, True)
    assert names_in(folder) == ["new.labels.csv", "new.npz", CAMPAIGN_FILE]


def test_a_sidecar_that_two_logs_share_stays_with_both(campaign):
    log = write_log(campaign.folder / "hall.npz")
    sweeps = saved(campaign.folder, cumulative_csv(), "hall.csv")
    (campaign.folder / "hall.distance.csv").write_text("time_s,distance_m\n0,2\n0.1,3\n")
    renamed = campaign.rename(log, "hall csi")
    assert [list(open_walk(path).marks) for path in (renamed, sweeps)] == [[(0, 2), (0.1, 3)]] * 2


EXCLUDE = """
import sys, pathlib
from sightwalk.core.walks.campaign.campaign import Campaign
campaign = Campaign(sys.argv[1])
sys.stdin.read()
for number in range(15):
    campaign.exclude(campaign.folder / f"{sys.argv[2]}{number}.h5")
    print(campaign.next_walk_path().name)
"""


@pytest.mark.slow
def test_two_processes_lose_none_of_each_others_changes(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", EXCLUDE, tmp_path, "a"], **pipes) as one,
        subprocess.Popen([sys.executable, "-c", EXCLUDE, tmp_path, "b"], **pipes) as other,
    ):
        one.stdin.close()
        other.stdin.close()
        given = one.stdout.readlines() + other.stdout.readlines()
    assert len(set(given)) == 30
    assert (tmp_path / CAMPAIGN_FILE).read_text().count("excluded = true") == 30
    assert names_in(tmp_path) == [CAMPAIGN_FILE]
