import os
import signal
import socket
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.measurements import Label, MarksFrom, Unit, WalkInfo
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.tinysa import TinySa
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.floor_plans import FloorPlan, save_floor_plan
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import read_walk, write_walk
from tests.core.capture.helpers import PATIENCE_S, SIGHTWALK, played_walk, running, wait_until
from tests.core.walks.helpers import NEIGHBOUR, some_walk


def test_it_records_for_as_long_as_it_is_told(sightwalk, tmp_path):
    with TinySa(played_walk(), loop=True, speed=4) as analyzer:
        sweep = ["--range", 2410, 2430, "--points", 100, "--resolution", 300]
        options = ["--seconds", 1.5, "--site", "Plant 2", "-o", tmp_path / "walk.h5", "--json"]
        result = sightwalk("record", "--analyzer", analyzer.source, *sweep, *options).json
    walk = open_walk(tmp_path / "walk.h5")
    assert result["spectrum"]["sweeps"] == len(walk.sweeps) > 0
    assert walk.duration_s >= result["seconds"] >= 1.5
    assert np.array_equal(walk.sweeps.frequency_hz, 2410e6 + 2e5 * np.arange(100))
    assert walk.info.instruments["spectrum"]["resolution_khz"] == 300
    assert walk.site == "Plant 2"


def test_a_replay_is_recorded_whole_and_ends_the_walk(sightwalk, tmp_path):
    write_walk(played := tmp_path / "played.h5", some_walk(0.6))
    (path := tmp_path / "walk.h5").write_text("an older walk")
    sources = ["--csi", played, "--analyzer", played]
    assert "already exists" in sightwalk("record", *sources, "-o", path).refusal
    assert "being replayed" in sightwalk("record", *sources, "-o", played, "--force").refusal
    assert sightwalk("record", *sources, "-o", path, "--force").status == 0
    walk = open_walk(path)
    assert np.array_equal(walk.packets[:].iq, open_walk(played).packets[:].iq)
    assert (len(walk.sweeps), walk.gaps) == (3, ())
    assert (walk.info.replayed, walk.info.simulated) == (True, True)


def test_a_walk_says_what_it_measured(sightwalk, tmp_path):
    (path := tmp_path / "site" / "card.h5").parent.mkdir()
    Campaign(path.parent).update(transmitter=NEIGHBOUR)
    with UdpCard(played_walk(), loop=True) as card:
        record = ["record", "--csi", card.source, "--seconds", 1, "--marks-from"]
        assert "Give --analyzer" in sightwalk(*record, "Oven", "-o", tmp_path / "no.h5").refusal
        assert sightwalk(*record, "link", "-o", path).status == 0
    walk = open_walk(path)
    assert (walk.info.radio, walk.info.marks_from) == ("atheros", MarksFrom())
    assert len(walk.packets)
    assert not walk.packets[:].usable.any()  # none is from the campaign's transmitter


def test_a_replay_keeps_its_radio_and_its_units(sightwalk, tmp_path):
    info = WalkInfo(radio="esp32", spectrum_unit=Unit.DB)
    write_walk(played := tmp_path / "played.h5", some_walk(0.6, info=info))
    sources = ["--csi", played, "--analyzer", played, "--marks-from", "Door camera"]
    assert sightwalk("record", *sources, "-o", tmp_path / "walk.h5").status == 0
    info = open_walk(tmp_path / "walk.h5").info
    assert (info.radio, info.rssi_unit, info.spectrum_unit) == ("esp32", Unit.DBM, Unit.DB)
    assert info.marks_from == MarksFrom("Door camera")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_keys_label_the_walk_and_a_signal_seals_it(request, tmp_path, ending):
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may be run under nohup
    request.addfinalizer(lambda: signal.signal(signal.SIGHUP, before))
    keyboard, terminal = os.openpty()
    with UdpCard(played_walk(), loop=True) as card:
        command = [*SIGHTWALK, "record", "--csi", card.source, "-o", tmp_path / "walk.h5"]
        with running(*command, stdin=terminal, stderr=subprocess.PIPE) as process:
            wait_until(lambda: "is live" in process.stderr.readline())
            for keys, word in [
                (b" ", "LOS"),
                (b"\x1b[6~", "NLOS"),
                (b"qu", "Un"),
                (b"\x7f", "NLOS"),
            ]:
                os.write(keyboard, keys)
                wait_until(lambda word=word: f"s  {word}" in process.stderr.readline())
            process.send_signal(ending)
            assert process.wait(PATIENCE_S) == 0
    os.close(keyboard)
    os.close(terminal)
    assert [path.name for path in tmp_path.iterdir()] == ["walk.h5"]
    walk = open_walk(tmp_path / "walk.h5")
    assert walk.labels.los.tolist() == [Label.LOS, Label.NLOS]
    assert walk.labels.end_s[-1] == walk.duration_s


@pytest.mark.parametrize("planned_by", ["campaign", "options"])
def test_keys_mark_the_planned_points_and_the_end_closes_a_dwell(tmp_path, planned_by):
    given = planned_by == "options"
    Campaign(tmp_path).update(points_m=[7.0] if given else [2.0, 5.0], dwell_s=9 if given else 1)
    options = ["--distances", 2, 5, "--dwell", 1] * given
    keyboard, terminal = os.openpty()
    with UdpCard(played_walk(), loop=True) as card:
        command = [*SIGHTWALK, "record", "--csi", card.source, "-o", tmp_path / "walk.h5", *options]
        with running(*command, stdin=terminal, stderr=subprocess.PIPE) as process:
            wait_until(lambda: "first at 2 m" in process.stderr.readline())
            for keys, words in [
                (b"b\x7f", "The point at 2 m is undone"),
                (b".", "The dwell is over. The next point is at 5 m"),
                (b"B", "Point at 5 m"),
            ]:
                os.write(keyboard, keys)
                wait_until(lambda words=words: words in process.stderr.readline())
            process.terminate()
            assert process.wait(PATIENCE_S) == 0
    os.close(keyboard)
    os.close(terminal)
    marks = open_walk(tmp_path / "walk.h5").marks
    np.testing.assert_equal(marks.distance_m, [2, 2, np.nan, 5, 5, np.nan])
    assert marks.time_s[1] - marks.time_s[0] == pytest.approx(1)


def test_stops_and_notes_are_taken_at_the_terminal_and_survive_a_kill(sightwalk, tmp_path):
    plan = replace(FloorPlan.grid("Ground", 20, 10), transmitter=(1, 1), stops=((4, 5), (7, 9)))
    save_floor_plan(tmp_path, plan)
    keyboard, terminal = os.openpty()
    with UdpCard(played_walk(), loop=True) as card:
        words = ["record", "--csi", card.source, "-o", path := tmp_path / "walk.h5", "--floor"]
        assert "Choose from: Ground" in sightwalk(*words, "Roof").refusal
        command = [*SIGHTWALK, *words, "Ground", "--dwell", 600]
        with running(*command, stdin=terminal, stderr=subprocess.PIPE) as process:
            wait_until(lambda: "is live" in process.stderr.readline())
            for keys, said in [
                (b"b", "Stop 1 of 2"),
                ("tblau Tüü\x7fr\x1b[5~ 3\n".encode(), "Noted: blau Tür 3"),
                (b"tnever\x1ba\x7f", "Undone: Note 2"),
                (b"pb", "Stop 2 of 2"),
            ]:
                os.write(keyboard, keys)
                wait_until(lambda said=said: said in process.stderr.readline())
            wait_until(lambda: len(open_walk(path).route.stops()) == 2)
            process.kill()
    os.close(keyboard)
    os.close(terminal)
    walk = open_walk(path)
    first, second = walk.route.stops()
    assert "interrupted" in walk.info.warnings[-1]
    assert (walk.info.floor, first[2:], second[2:]) == ("Ground", (4, 5), (7, 9))
    assert second.end_s == walk.duration_s
    assert [note.text for note in walk.notes] == ["blau Tür 3"]
    assert walk.labels.los.tolist() == [Label.LOS]
    stored_m = read_walk(path).marks.distance_at([first.start_s, second.end_s])
    assert stored_m == pytest.approx([5, 10])


@pytest.mark.parametrize(
    ("words", "refusal"),
    [
        ([], "nothing to record"),
        (["--csi", "missing"], "does not exist"),
        (["--csi", "empty.dat"], "empty"),
        (["--csi", "."], "cannot be opened"),
        (["--csi", "http://127.0.0.1:1234"], "not an address"),
        (["--analyzer", "rfexplorer:missing"], "does not exist"),
        (["--analyzer", "missing", "--range", 2485, 2400], "start below its stop"),
        (["--csi", "missing", "--transmitter", "04:f0"], "not a MAC address"),
    ],
)
def test_bad_input_is_one_line_and_replaces_nothing(
    sightwalk, tmp_path, monkeypatch, words, refusal
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.dat").touch()
    (tmp_path / "walk.h5").write_text("an older walk")
    result = sightwalk("record", *words, "-o", "walk.h5", "--force")
    assert refusal in result.refusal
    assert len(result.err.splitlines()) == 1
    assert (tmp_path / "walk.h5").read_text() == "an older walk"


def test_a_busy_port_is_one_line_and_leaves_no_walk(sightwalk, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        source = f"tcp://127.0.0.1:{other.getsockname()[1]}"
        result = sightwalk("record", "--csi", source, "-o", tmp_path / "walk.h5")
    assert "another program" in result.refusal
    assert not list(tmp_path.iterdir())


def test_an_analyzer_that_does_not_answer_leaves_no_walk(sightwalk, tmp_path):
    with TinySa(played_walk()) as analyzer:
        source = f"rfexplorer:{analyzer.source}"
        result = sightwalk("record", "--analyzer", source, "-o", tmp_path / "walk.h5")
    assert "No RF Explorer answers" in result.refusal
    assert not list(tmp_path.iterdir())
