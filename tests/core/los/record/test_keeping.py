import json
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from sightwalk.core.errors import FormatError
from sightwalk.core.los.card import STARTER_PATH, read_card
from sightwalk.core.los.data.labelled import LabelledWalks
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.los.evaluation.leakage import trained_walks
from sightwalk.core.los.model import load_model
from sightwalk.core.los.record.keeping import track_record, update_record
from sightwalk.core.los.record.standing import read_record
from sightwalk.core.los.scoring import stop_verdicts
from sightwalk.core.measurements import Label, Labels
from sightwalk.core.report.content import report_of
from sightwalk.core.report.evidence import gather
from sightwalk.core.report.materials import read_materials
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign.handover import hand_over
from sightwalk.core.walks.campaign.record_file import RadioKind, read_scored_walks
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.opening import open_walk, open_walks
from sightwalk.core.walks.paths import RECORD_FILE
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import frozen, small_walk, with_packets

REAL, STARTER = RadioKind("atheros"), read_card(STARTER_PATH)


def add(folder, *seeds, **info):
    for seed in seeds:
        walk = small_walk(seed)
        walk = replace(walk, info=replace(walk.info, **{"simulated": False} | info))
        write_walk(folder / f"walk {seed}.h5", walk)


def having_learned(*seeds, days=1):
    """The starter's network, with the card of a model that was trained on those walks."""
    model, selection = load_model(), open_walks([small_walk(seed) for seed in seeds])
    data = LabelledWalks.for_model(selection, model.card, model.network.takes, 1.0)
    walks = trained_walks(data.segments, earlier=())
    created = STARTER.created_utc + timedelta(days=days)
    return replace(model, card=replace(model.card, walks=walks, created_utc=created))


def names(folder, card=STARTER, radio=REAL):
    return [trial.file.stem for trial in read_record(folder).of(card, radio).trials]


def test_the_record_is_the_score_that_evaluate_gives(tmp_path):
    add(tmp_path, 0, 1, 2)
    record, scores = track_record(tmp_path), evaluate(STARTER_PATH, tmp_path).scores
    assert record.scores.balanced_accuracy == pytest.approx(scores.balanced_accuracy, abs=0.02)
    assert record.scores.windows == pytest.approx(scores.windows / 25, rel=0.1)
    assert record.words == f"right {record.scores.balanced_accuracy:.0%} on your last 3 walks"
    assert not (tmp_path / RECORD_FILE).exists()
    assert track_record(tmp_path, keep=True).scores == record.scores
    assert read_record(tmp_path).of(STARTER, REAL).scores == record.scores


def test_a_lineage_shares_a_record_that_no_model_adds_a_seen_walk_to(tmp_path):
    first, second = having_learned(0), having_learned(0, 1, 2, days=2)
    add(tmp_path, 0)
    update_record(tmp_path, STARTER_PATH)
    add(tmp_path, 1, 2)
    update_record(tmp_path, first)
    assert names(tmp_path, first.card) == names(tmp_path, second.card) == ["walk 1", "walk 2"]
    assert read_record(tmp_path).unscored(second.card) == []
    add(tmp_path, 3)
    update_record(tmp_path, second)
    assert names(tmp_path, second.card) == ["walk 1", "walk 2", "walk 3"]
    assert names(tmp_path, first.card) == ["walk 1", "walk 2"]
    assert names(tmp_path) == ["walk 0"]


def test_an_unrelated_model_has_to_earn_its_own(tmp_path):
    add(tmp_path, 0, 1, 2)
    own, other = having_learned(0), having_learned(2, 3, days=2)
    update_record(tmp_path, own)
    assert read_record(tmp_path).of(other.card, REAL).words == "no record on this radio"
    assert names(tmp_path, replace(own.card, architecture="cnn")) == []
    update_record(tmp_path, other)
    assert names(tmp_path, other.card) == ["walk 0", "walk 1"]


def test_each_radio_and_the_simulation_have_their_own(tmp_path):
    add(tmp_path, 0)
    add(tmp_path, 1, radio="esp32")
    add(tmp_path, 2, simulated=True)
    add(tmp_path, 3, radio="")
    records = update_record(tmp_path, STARTER_PATH).of_model(STARTER)
    assert [(each.radio, each.trials[0].file.stem, each.walks) for each in records] == [
        (RadioKind(tones=56), "walk 3", 1),
        (RadioKind("esp32"), "walk 1", 1),
        (REAL, "walk 0", 1),
        (RadioKind("atheros", simulated=True), "walk 2", 1),
    ]


def test_it_follows_a_walk_through_renaming_exclusion_and_the_trash(tmp_path):
    (folder := tmp_path / "campaign").mkdir()
    add(folder, 0, 1, 2)
    update_record(folder, STARTER_PATH)
    campaign = Campaign(folder)
    campaign.rename(folder / "walk 0.h5", "hall")
    campaign.exclude(folder / "walk 1.h5")
    shutil.move(folder / "walk 2.h5", tmp_path)
    shutil.copy(folder / "hall.h5", folder / "hall again.h5")
    assert names(folder) == ["hall"]
    campaign.exclude(folder / "walk 1.h5", excluded=False)
    export_walk(open_walk(tmp_path / "walk 2.h5"), folder / "back.npz")
    assert names(folder) == ["hall", "walk 1", "back"]
    assert not any(each.file.name == RECORD_FILE for each in open_walks(folder).inputs.skipped)


def test_corrected_labels_count_with_no_model_at_hand(tmp_path):
    add(tmp_path, 0)
    before = track_record(tmp_path, keep=True).scores
    walk = open_walk(tmp_path / "walk 0.h5")
    swapped = Labels.from_spans((start, end, Label(1 - label)) for start, end, label in walk.labels)
    write_walk(tmp_path / "new.h5", replace(walk, labels=swapped))
    (tmp_path / "new.h5").replace(tmp_path / "walk 0.h5")
    after = read_record(tmp_path).of(STARTER, REAL)
    assert after.scores.balanced_accuracy == pytest.approx(1 - before.balanced_accuracy)
    assert after.is_guess


def test_a_walk_that_cannot_be_scored_is_tried_once_and_one_with_no_labels_waits(tmp_path):
    write_walk(tmp_path / "frozen.h5", frozen(small_walk(0)))
    write_walk(tmp_path / "bare.h5", replace(small_walk(1), labels=Labels()))
    assert read_record(tmp_path).unscored(STARTER) == [tmp_path / "frozen.h5"]
    record = update_record(tmp_path, STARTER_PATH)
    assert (record.unscored(STARTER), record.of_model(STARTER)) == ([], [])


def test_a_damaged_record_is_reported_and_left_as_it_is(tmp_path):
    add(tmp_path, 0)
    update_record(tmp_path, STARTER_PATH)
    whole, rng = (tmp_path / RECORD_FILE).read_bytes(), np.random.default_rng(0)
    for place in rng.integers(len(whole), size=60):
        (tmp_path / RECORD_FILE).write_bytes(whole[:place] + b"7" + whole[place + 1 :])
        assert all(each.summary for each in read_record(tmp_path).of_model(STARTER))
    (tmp_path / RECORD_FILE).write_bytes(whole[:-9])
    assert "delete it to begin a new record" in read_record(tmp_path).problem
    with pytest.raises(FormatError):
        update_record(tmp_path, STARTER_PATH)
    assert (tmp_path / RECORD_FILE).read_bytes() == whole[:-9]


def test_a_masked_hand_over_carries_the_record_of_its_own_walks(tmp_path):
    (folder := tmp_path / "campaign").mkdir()
    header = small_walk(1).packets.header.copy()
    header["transmitter"] = address = 0xA4_2B_B0_12_34_56
    write_walk(folder / "sent.h5", with_packets(small_walk(1), header=header))
    add(folder, 0, simulated=True)
    having_learned(5).save(folder / "site.model")
    Campaign(folder).update(model="site.model")
    record = track_record(folder, keep=True)
    assert str(address).encode() in (folder / RECORD_FILE).read_bytes()
    hand_over(folder, whole := tmp_path / "whole", mask_addresses=True)
    hand_over(folder / "walk 0.h5", one := tmp_path / "one")
    assert (
        read_record(whole).of(read_card(whole / "site.model"), record.radio).scores == record.scores
    )
    assert str(address).encode() not in (whole / RECORD_FILE).read_bytes()
    assert len(read_scored_walks(one)) == 1


def test_info_and_the_report_show_it(tmp_path, sightwalk):
    add(tmp_path, 0, 1)
    Campaign(tmp_path).update(site="Hall")
    parts = [
        getattr(part, "text", part) for part in report_of(gather(read_materials(tmp_path))).sections
    ]
    assert not (tmp_path / RECORD_FILE).exists()
    record = track_record(tmp_path, keep=True)
    assert record.summary in parts
    assert stop_verdicts("starter", tmp_path / "walk 1.h5").table() in parts
    add(tmp_path, 2)
    shown = sightwalk("info", tmp_path).out
    assert record.summary in shown
    assert "will add 1 new walk" in shown
    (keys,) = json.loads(sightwalk("info", tmp_path, "--json").out)["track_record"]
    assert (keys["radio"], keys["walks"]) == ("atheros", 2)
    assert keys["scores"]["balanced_accuracy"] == record.scores.balanced_accuracy


@pytest.mark.slow
def test_processes_that_score_at_once_lose_and_repeat_nothing(tmp_path):
    (folder := tmp_path / "campaign").mkdir()
    add(folder, 0, 1, 2)
    having_learned(5).save(other := tmp_path / "other.model")
    script = (
        "import sys; from sightwalk.core.los.record.keeping import track_record; print(flush=True);"
        "input(); track_record(*sys.argv[1:], keep=True)"
    )
    command, pipes = [sys.executable, "-c", script, folder], {"stdin": -1, "stdout": -1}
    with subprocess.Popen([*command, other], **pipes) as child:
        child.stdout.readline()
        child.stdin.write(b"\n")
        child.stdin.flush()
        update_record(folder, other)
        update_record(folder, STARTER_PATH)
    assert (child.returncode, len(read_scored_walks(folder))) == (0, 6)
