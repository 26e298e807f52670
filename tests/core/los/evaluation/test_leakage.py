"""No score comes from a walk that the model was trained on."""

from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from sightwalk.core.los.data.links import packet_digests
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.los.evaluation.leakage import fingerprint, has_seen
from sightwalk.core.los.model import load_model
from sightwalk.core.los.training import train
from sightwalk.core.measurements import Label, Packets
from sightwalk.core.walks.campaign.masking import Mask
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import (
    all_of,
    quick,
    small_walk,
    small_walks,
    trained,
    with_packets,
    without_csi,
)


def older(card):
    """As on a card that knows its walks by fingerprint alone."""
    return replace(card, walks=tuple(replace(walk, digests=()) for walk in card.walks))


def test_only_unseen_walks_are_scored_and_the_rest_are_named():
    model = trained().model
    result = evaluate(model, [small_walk(2), small_walk(3)])
    assert result.scores == evaluate(model, small_walk(3)).scores
    assert result.inputs.used == (small_walk(3).path,)
    assert result.inputs.skipped == ((small_walk(2).path, "The model was trained on it."),)


@pytest.mark.parametrize("others", [[], [all_of(small_walk(3), Label.LOS)]])
def test_with_too_little_unseen_the_held_out_score_is_given_instead(others):
    model = trained().model
    result = evaluate(model, [*small_walks(), *others])
    assert result.scores is None
    assert result.figures() == []
    assert result.table().rows[0][:2] == ["This model, when trained", str(model.card.scores)]
    assert (len(result.inputs.used), len(result.inputs.skipped)) == (0, 3 + len(others))


def test_the_commands_give_no_score_on_seen_walks(sightwalk, tmp_path):
    (folder := tmp_path / "walks").mkdir()
    for walk in small_walks():
        write_walk(folder / walk.path.name, walk)
    trained().model.save(model := str(tmp_path / "a.model"))
    again = ["train", folder, "--from", model, "--effort", 0.02, "-o", tmp_path / "b.model"]
    for words in (["evaluate", folder, "--model", model], again):
        result = sightwalk(*words, "--json").json
        assert (result["balanced_accuracy"], result["auc"], result["model_in_use"]) == (None,) * 3
        assert result["when_trained"]["auc"] == trained().model.card.scores.auc
    card = load_model(tmp_path / "b.model").card
    assert (card.scores, len(card.walks)) == (None, 3)


@pytest.mark.parametrize("suffix", [".npz", ".mat", ".csv", ".dat"])
def test_a_walk_is_known_once_masked_exported_and_renamed(suffix, tmp_path):
    card = trained().model.card
    for seed, seen in [(0, True), (3, False)]:
        export_walk(Mask().walk(small_walk(seed)), path := tmp_path / f"other {seed}{suffix}")
        assert has_seen(card, open_walk(path)) == has_seen(older(card), open_walk(path)) == seen


@pytest.mark.parametrize(
    "change",
    [
        lambda walk: with_packets(walk, rssi_dbm=walk.packets.rssi_dbm + 0.4),
        lambda walk: with_packets(walk, walk.packets[:700]),
        lambda walk: without_csi(walk, slice(600, 1400)),
        lambda walk: with_packets(walk, Packets.join([walk.packets, small_walk(5, rx=2).packets])),
    ],
)
def test_a_walk_is_known_once_rounded_cut_damaged_or_added_to(change):
    assert has_seen(trained().model.card, change(small_walk(1)))
    assert not has_seen(trained().model.card, change(small_walk(3)))


@pytest.mark.parametrize("seed", [1, 3])
def test_a_renamed_file_is_known_after_a_block_of_it_is_zeroed(seed, tmp_path):
    write_walk(path := tmp_path / "other.h5", small_walk(seed))
    content = bytearray(path.read_bytes())
    with h5py.File(path) as file:
        start = file["csi/iq"].id.get_chunk_info(0).byte_offset
    content[start : start + 4096] = bytes(4096)
    path.write_bytes(content)
    card, walk = trained().model.card, open_walk(path)
    assert len(walk.packets) < 2000
    assert has_seen(card, walk) == has_seen(older(card), walk) == (seed == 1)


def test_what_cards_store_of_a_walk_never_changes():
    iq = (np.arange(2 * 56 * 2 * 2).reshape(2, 56, 2, 1, 2) * 37 % 1001 - 500).astype(np.int16)
    packets = Packets.of(np.arange(2), iq, np.full((2, 2), -50), np.arange(56))
    assert fingerprint(with_packets(small_walk(0), packets)) == "2f6af888b48cec85"
    assert packet_digests(packets).tolist() == [622527719531165206, 14034336655418708770]


@pytest.mark.parametrize("architecture", ["sightwalk", "lstm"])
def test_going_on_from_a_model_scores_both_on_walks_that_it_has_not_seen(architecture):
    start, new = trained(architecture).model, [small_walk(seed) for seed in (5, 6, 7)]
    seen = [walk for walk in small_walks() if has_seen(start.card, walk)]
    result = train([*seen, *new], quick(), start_from=start, in_use=start)
    alone = [evaluate(start, walks).scores for walks in [new, *new]]
    in_use = result.evaluation.in_use
    assert (in_use.windows, in_use.auc) in [(scores.windows, scores.auc) for scores in alone]
    assert result.evaluation.scores.windows == in_use.windows
    assert [each.file for each in result.inputs.warnings] == [walk.path for walk in seen]
    assert len(result.inputs.used) == len(seen) + 3


def test_one_new_walk_is_held_out_whole():
    result = train(small_walks(4), quick(), start_from=trained().model)
    assert result.evaluation.split == "1 fold of 1 walk, new to the starting model"
    assert len(result.model.card.walks) == 4


@pytest.mark.parametrize("window", [20, 50, 80])
def test_the_model_in_use_is_compared_on_the_same_unseen_windows(window):
    in_use = trained().model
    result = train(small_walks(4)[1:], quick(window=window), in_use=in_use).evaluation
    assert result.in_use.windows == result.beside_in_use.scores.windows < result.scores.windows / 2
    if window <= 50:
        assert result.in_use == evaluate(in_use, small_walk(3)).scores
    assert [row[0] for row in result.table().rows[2:]] == [
        "This model, 1 new walk",
        "Model in use, the same",
    ]
    assert "trained on walk" in result.notes[0]


def test_a_model_in_use_that_has_seen_every_walk_has_no_score():
    in_use = trained().model
    renamed = [replace(walk, path=Path(f"hall {n}.h5")) for n, walk in enumerate(small_walks())]
    result = train(renamed, quick(seed=1), in_use=in_use).evaluation
    assert result.in_use is None
    assert f"it scored {in_use.card.scores} held out" in result.notes[0]


@pytest.mark.parametrize("name", ["default.model", "published.model"])
def test_a_released_model_knows_its_walks(data, name):
    model = load_model(data / "released/version-1/models" / name)
    assert model.card.summed_rssi
    assert has_seen(model.card, small_walk(4, rx=3, streams=2))
    assert not has_seen(model.card, small_walk(0))
