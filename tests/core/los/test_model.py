import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from sightwalk.core.errors import FormatError, StorageError
from sightwalk.core.los.card import STARTER_PATH, read_card
from sightwalk.core.los.model import load_model
from sightwalk.core.los.options import ARCHITECTURES
from sightwalk.core.los.scoring import predict
from tests.core.los.helpers import small_walk, trained


def altered(folder, change):
    weights = load_file(STARTER_PATH)
    with safe_open(STARTER_PATH, "numpy") as file:
        heading = json.loads(file.metadata()["sightwalk"])
    change(heading, heading["details"], weights)
    save_file(weights, folder / "altered.model", {"sightwalk": json.dumps(heading)})
    return folder / "altered.model"


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.slow
def test_a_saved_model_comes_back_the_same(architecture, tmp_path):
    model, walk = trained(architecture).model, small_walk(7, seconds=2)
    model.save(tmp_path / "a.model")
    loaded = load_model(tmp_path / "a.model")
    assert loaded.card == model.card
    np.testing.assert_allclose(predict(loaded, walk).p_los, predict(model, walk).p_los, atol=1e-3)
    with pytest.raises(StorageError, match="already exists"):
        model.save(tmp_path / "a.model")


def test_what_the_window_starts_with_imports_neither_torch_nor_scipy():
    script = """
import sys
from sightwalk.core.cli.commands import evaluate, predict, train
from sightwalk.core.live.analyses import verdict
from sightwalk.core.los import card, job, predictions
from sightwalk.core.los.evaluation import results
print(card.read_card(card.STARTER_PATH).summary)
assert not {"torch", "scipy"} & set(sys.modules)
"""
    summary = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "50 packets at 100/s, trained on simulation only" in summary


@pytest.mark.slow
def test_running_a_model_imports_neither_scipy_nor_scikit_learn():
    script = """
import sys
from sightwalk.core.los.scoring import predict
from sightwalk.core.simulate.channel import simulate_walk
predict("starter", simulate_walk(1, seed=0))
assert not {"scipy", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda heading, _, __: heading.update(version=99), "newer Sightwalk"),
        (lambda _, card, __: card.update(architecture="transformer"), "Upgrade"),
        (lambda _, card, __: card.update(architecture="cnn"), "damaged"),
        (lambda _, card, __: card["rule"].update(packets=10**12), "damaged"),
        (lambda _, card, __: card["rule"].update(rate_hz=0), "damaged"),
        (lambda _, card, __: card.update(layouts=[list(range(100_000))]), "damaged"),
        (lambda _, card, __: card.update(threshold=float("nan")), "damaged"),
        (lambda _, __, weights: weights.popitem(), "damaged"),
        (lambda _, __, weights: weights[min(weights)].fill(np.inf), "damaged"),
    ],
)
def test_a_model_that_makes_no_sense_is_refused(change, words, tmp_path):
    with pytest.raises(FormatError, match=words):
        load_model(altered(tmp_path, change))


@given(
    st.sampled_from(sorted(vars(read_card(STARTER_PATH)))),
    st.recursive(
        st.none() | st.integers() | st.floats() | st.text(max_size=3),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
        max_leaves=5,
    ),
)
def test_any_value_on_the_card_is_refused_or_harmless(tmp_path_factory, key, value):
    path = altered(tmp_path_factory.getbasetemp(), lambda _, card, __: card.update({key: value}))
    try:
        model = load_model(path)
    except FormatError:
        return
    assert model.card.summary
    assert np.isfinite(predict(model, small_walk(0, seconds=1)).confidence).all()


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_cut_file_is_refused(share, tmp_path):
    content = STARTER_PATH.read_bytes()
    (tmp_path / "cut.model").write_bytes(content[: int(share * len(content))])
    with pytest.raises(FormatError, match="damaged"):
        read_card(tmp_path / "cut.model")
