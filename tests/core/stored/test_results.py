"""Each stored result is worked out once, and follows every change of what it depends on."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from shutil import copy

import h5py
import numpy as np
import pytest

from sightwalk.core.interference.detecting import detect, learn_unknown
from sightwalk.core.interference.library import Library
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.los.model import load_model
from sightwalk.core.los.record.keeping import track_record
from sightwalk.core.los.scoring import predict, stop_verdicts
from sightwalk.core.measurements import Gap, Label, Marks, Stream, Unit, Walk, WalkInfo
from sightwalk.core.pathloss.gathering import walk_readings
from sightwalk.core.progress import watched
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from sightwalk.core.stored.keys import digest
from sightwalk.core.stored.store import LIMIT_VARIABLE, store_folder
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk, open_walks
from sightwalk.core.walks.walk_file import write_walk
from tests.core.interference.helpers import reference
from tests.core.los.helpers import frozen, small_walk, with_packets

CAMERA = EMITTERS["video sender"]
MARKS = Marks.from_rows([(0, 1), (30, 9)])


@contextmanager
def stages():
    """Collect the first word of each stage of slow work that is begun."""
    begun = []
    with watched(lambda stage, done: done or begun.append(stage.split()[0])):
        yield begun


@pytest.fixture
def follows(monkeypatch):
    """Check that a change alters a result, to just what it would be with no store."""

    def check(result, change):
        before = digest(result())
        changed = change() or result
        found = digest(changed())
        monkeypatch.setenv(LIMIT_VARIABLE, "0")
        assert before != found == digest(changed())

    return check


@pytest.fixture
def path(tmp_path):
    """Two transmitters take turns in a walk, in which a camera fades."""
    walk = small_walk(0, seconds=30)
    header = walk.packets.header.copy()
    header["transmitter"] = 1 + np.arange(len(header)) // 500 % 2
    sweeps = simulate_sweeps([Placed(CAMERA, -35, MARKS)], 30, seed=3)
    walk = replace(with_packets(walk, header=header), sweeps=sweeps, marks=MARKS)
    write_walk(path := tmp_path / "hall.h5", walk)
    return path


@pytest.fixture(scope="module")
def library():
    return Library().with_device("camera", reference(CAMERA))


def test_a_walk_is_scored_once_for_every_result_whatever_its_labels_and_folder(path, tmp_path):
    (tmp_path / "other").mkdir()
    with stages() as begun:
        first = predict("starter", path)
        evaluate("starter", path)
        assert track_record(tmp_path).trials
        with Editor(path) as editor:
            editor.relabel(0, 9, Label.NLOS)
            editor.add_note(1, "a door")
        stop_verdicts("starter", path)
        predict(load_model(), path, hop=7)
        again = predict("starter", copy(path, tmp_path / "other"))
    assert begun.count("Scoring") == 1
    assert digest(replace(again, inputs=first.inputs)) == digest(first)


def test_warnings_are_stored_with_scores():
    walk = frozen(small_walk(0), slice(500, 700))
    for result in (predict, stop_verdicts, predict, stop_verdicts):
        ((_, warning),) = result("starter", walk).inputs.warnings
        assert "frozen in" in warning


def test_a_score_follows_the_labels(path, follows):
    def relabel():
        with Editor(path) as editor:
            editor.relabel(0, 9, Label(1 - int(editor.walk.labels.at(1))))

    follows(lambda: evaluate("starter", path).scores, relabel)


@pytest.mark.parametrize("saved", [False, True])
def test_scores_follow_the_chosen_transmitter(path, follows, saved):
    with Editor(path) as editor:
        editor.choose_transmitter(1)

        def choose():
            editor.choose_transmitter(2)
            if saved:
                editor.close()

        follows(lambda: predict("starter", path), choose)


@pytest.mark.parametrize("verify", [False, True])
@pytest.mark.parametrize("name", ["csi/iq", "csi/rssi_dbm", "csi/flags", "spectrum/power_dbm"])
def test_results_follow_values_that_another_program_rewrites(path, follows, name, verify):
    walk = open_walk(path, verify=verify)

    def rewrite():
        with h5py.File(path, "r+") as file:
            file[name][77] += 9

    follows(lambda: detect(walk).histories if "spec" in name else predict("starter", walk), rewrite)


def test_scores_follow_damage(path, follows):
    def damage():
        with h5py.File(path) as file:
            offset = file["csi/iq"].id.get_chunk_info(1).byte_offset
        with path.open("r+b") as file:
            file.seek(offset + 9)
            file.write(b"damage")

    follows(lambda: predict("starter", path).time_s, damage)


def test_scores_follow_a_walk_that_is_still_being_recorded(tmp_path, follows):
    packets, path = small_walk(0).packets, tmp_path / "growing.h5"
    writer = JournalWriter(path, WalkInfo())

    def record(rows):
        writer.add_packets(packets[rows])
        writer.flush(packets.time_s[rows][-1])

    record(slice(500))
    follows(lambda: predict("starter", path).time_s, lambda: record(slice(500, 900)))
    writer.close(9)


@pytest.mark.parametrize(
    "change",
    [
        {"gaps": (Gap(5.001, 5.002, Stream.CSI, "unplugged"),)},
        {"packets": small_walk(1).packets},
        {"info": WalkInfo(radio="esp32")},
    ],
)
def test_scores_follow_a_walk_in_memory(follows, change):
    walk = small_walk(0)
    walk = with_packets(walk, iq=walk.packets.iq[..., ::-1])  # which only some radios can mirror
    changed = replace(walk, **change)
    follows(lambda: predict("starter", walk), lambda: lambda: predict("starter", changed))


@pytest.mark.parametrize("part", ["weights", "card"])
def test_scores_follow_the_model(tmp_path, follows, part):
    (model := load_model()).save(path := tmp_path / "own.model")

    def change():
        card = replace(model.card, threshold=model.card.threshold + (part == "card"))
        model.network.layers.weights["dense.bias"] += part == "weights"
        replace(model, card=card).save(path, force=True)

    follows(lambda: stop_verdicts(path, small_walk(0)).verdicts, change)


def test_sweeps_are_surveyed_and_measured_once(path, library):
    with stages() as begun:
        found = [(detect(path, library), walk_readings(path, library, "camera")) for _ in "ab"]
    assert digest(found[0]) == digest(found[1])
    assert begun.count("Measuring") == 1
    with stages() as begun:
        detect(path, library)
    assert "Looking" not in begun


def test_a_stored_unknown_can_be_learned(path):
    first, again = (learn_unknown("camera", path).library for _ in "ab")
    assert digest(first) == digest(again)


@pytest.mark.parametrize(
    "change",
    [
        lambda library: {"library": library.renamed("camera", "sender")},
        lambda library: {"library": Library().with_device("camera", reference(CAMERA, seed=1))},
        lambda library: {"library": library.with_background(simulate_sweeps([], 30, seed=1))},
        lambda library: {"method": "nnls"},
        lambda library: {"false_alarm_rate": 1e-9},
    ],
)
def test_a_survey_follows_the_library_and_the_options(path, library, follows, change):
    changed = {"library": library} | change(library)
    follows(
        lambda: detect(path, library).histories,
        lambda: lambda: detect(path, **changed).histories,
    )


def test_a_survey_follows_the_unit(follows):
    sweeps = simulate_sweeps([], 20, seed=1)
    jammed = Walk(20, sweeps=replace(sweeps, power_dbm=sweeps.power_dbm + 50))
    uncalibrated = replace(jammed, info=WalkInfo(spectrum_unit=Unit.DB))
    follows(
        lambda: detect(jammed).histories[0].unknowns,
        lambda: lambda: detect(uncalibrated).histories[0].unknowns,
    )


def test_a_devices_readings_follow_the_marks(path, library, follows):
    with Editor(path) as editor:
        editor.remove_marks(0, 30)
        editor.set_distance(0, 5, 2)
        follows(
            lambda: walk_readings(path, library, "camera").power_dbm,
            lambda: editor.set_distance(20, 25, 7),
        )


def test_a_selections_key_follows_its_tables_walks_and_skips(path, tmp_path):
    def key():
        return digest(open_walks(tmp_path, tables=True))

    (table := tmp_path / "loss.csv").write_text("distance_m,power_dbm\n1,-40\n9,-60\n")
    keys = [key()]
    assert key() == keys[0]
    table.write_text("distance_m,power_dbm\n1,-40\n9,-61\n")
    keys.append(key())
    with Editor(path) as editor:
        editor.add_note(1, "a door")
    keys.append(key())
    (selection := open_walks(tmp_path, tables=True)).skip(selection[0], "It is not wanted.")
    assert len({*keys, digest(selection)}) == 4


@pytest.mark.slow
def test_another_process_finds_the_scores_and_nothing_lies_beside_the_walk(path):
    predict("starter", path)
    files = set(store_folder().iterdir())
    script = (
        "import sys, sightwalk as sw\n"
        "from sightwalk.core.progress import watched\n"
        "with watched(lambda stage, _: print(stage.split()[0])):\n"
        "    print(len(sw.predict('starter', sys.argv[1])))"
    )
    told = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert told.split() == ["Reading", "2951"]
    assert list(path.parent.iterdir()) == [path]
    assert set(store_folder().iterdir()) == files
