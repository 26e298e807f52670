import numpy as np
import pytest
import torch

from sightwalk.core.los.data.segments import read_links
from sightwalk.core.los.options import TrainingOptions
from sightwalk.core.los.published import fitting
from sightwalk.core.los.published.networks import PublishedNetwork
from sightwalk.core.los.training import read_for_training, train
from sightwalk.core.measurements import HT_SUBCARRIERS
from tests.core.los.helpers import quick, small_walk, small_walks
from tests.core.los.literal import Literal, literal_logits

PARAMETERS = {"lstm": 5011, "cnn": 22463, "cnn-lstm": 18863, "cnn-lstm-amplitude": 9679}
LAYOUTS = [tuple(HT_SUBCARRIERS[56].tolist())]


@pytest.fixture(scope="module")
def arrays():
    data = read_for_training(small_walks(), quick("cnn-lstm"))
    return read_links(data.segments)[LAYOUTS[0]]


@pytest.mark.parametrize(("architecture", "count"), PARAMETERS.items())
def test_each_network_has_the_published_number_of_parameters(architecture, count):
    assert PublishedNetwork(architecture, 50, LAYOUTS).parameter_count() == count


def test_the_convolutions_have_the_published_shapes():
    layers = Literal(PublishedNetwork("cnn-lstm", 50, LAYOUTS)).convolutions
    shapes = [tuple(layers[:end](torch.ones(2, 1, 112)).shape[1:]) for end in (3, 6, 9)]
    assert shapes == [(32, 53), (16, 52), (8, 51)]


@pytest.mark.parametrize("window", [1, 7, 50])
@pytest.mark.parametrize("architecture", PARAMETERS)
def test_shared_work_gives_what_window_by_window_does(architecture, window, arrays):
    torch.manual_seed(0)
    network = PublishedNetwork(architecture, window, LAYOUTS)
    fitting.set_scaling(network, arrays)
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    next(fitting.train_epoch(network, optimiser, arrays, np.random.default_rng(0)))
    packets = small_walk(5).packets[:80]
    logits, _ = network.eval().infer(packets)
    assert np.ptp(logits) > 0.01
    np.testing.assert_allclose(
        logits, literal_logits(Literal(network), packets, window), 1e-5, 2e-5
    )


def test_training_stops_ten_epochs_after_the_best_validation_accuracy():
    result = train(small_walks(), TrainingOptions("lstm", window=5))
    _, accuracy = result.curves
    _, validation = accuracy.layers
    assert len(validation.y) - 1 - np.argmax(validation.y) == fitting.PATIENCE_EPOCHS
    assert result.model.card.threshold != 0
    assert len(result.model.card.walks) == 2  # the third is kept for the test
