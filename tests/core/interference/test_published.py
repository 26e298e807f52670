import numpy as np
import pytest
import torch

from sightwalk.core.errors import MismatchError
from sightwalk.core.interference.detecting import make_method
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.published import cnn
from sightwalk.core.interference.published.cnn import SpectrumCnn
from sightwalk.core.interference.studies.naming import NamingScores, named
from sightwalk.core.simulate.scene import Analyzer, Placed, simulate_sweeps
from tests.core.interference.helpers import DEVICES, FREQUENCY_HZ, clip, learned, mean_power_dbm

THREE = {name: DEVICES[name] for name in ("analog camera", "video sender", "cordless phone")}


@pytest.fixture(scope="module")
def library():
    return learned(THREE)


@pytest.fixture(autouse=True)
def _short_training(monkeypatch):
    monkeypatch.setattr(cnn, "STEPS", 80)


@pytest.mark.parametrize("kind", ["nnls", "cosine", "cnn-softmax", "cnn-sigmoid", "cnn-z"])
def test_each_method_names_and_measures_a_plain_case(library, kind):
    method = make_method(kind, library, FREQUENCY_HZ)
    for name, emitter in THREE.items():
        (device,) = method.survey(clip(Placed(emitter, -52, echo_share=0.02))).present
        assert device.name == name
        assert device.power_dbm == pytest.approx(mean_power_dbm(emitter, -52), abs=2.5)
    assert not method.survey(simulate_sweeps([], 10, seed=0)).present


def test_plain_nnls_shows_two_devices_where_cosine_names_one(library):
    both = clip(Placed(THREE["analog camera"], -50), Placed(THREE["video sender"], -55))
    nnls, cosine = (make_method(kind, library, FREQUENCY_HZ) for kind in ("nnls", "cosine"))
    assert named(nnls, nnls.classify(both)) == {"analog camera", "video sender"}
    assert len(named(cosine, cosine.classify(both))) == 1


def test_a_device_is_added_by_the_last_layer_alone(library):
    before = make_method("cnn-softmax", library.without("cordless phone"), FREQUENCY_HZ)
    after = SpectrumCnn("cnn-softmax", library, FREQUENCY_HZ, seed=0, earlier=before)
    assert all(map(torch.equal, before.body.parameters(), after.body.parameters()))
    for name, emitter in THREE.items():
        assert named(after, after.classify(clip(Placed(emitter, -52)))) == {name}


def test_the_published_methods_do_not_carry_signatures(library):
    with pytest.raises(MismatchError, match="only the default method carries"):
        make_method("nnls", library, Analyzer(bins=100).frequency_hz)
    assert len(make_method("nnls", library.merged(Library.generic()), FREQUENCY_HZ).left_out) == 30


def test_scores_are_those_worked_by_hand():
    answers = [set(), {"a"}, {"a"}, {"a", "b"}, {"a"}, {"a", "b", "c"}]
    truths = [set(), set(), {"a"}, {"a"}, {"a", "b"}, {"a", "b"}]
    assert NamingScores.of(answers, truths) == NamingScores(exact=0.5, f1=0.75, false_alarms=0.5)
    assert np.isnan(NamingScores.of(answers[:1], truths[:1]).f1)
