"""Whether batches of neighbouring windows train the published network as well as shuffled ones.

Both versions start from the same weights and make the same number of passes over the same
simulated windows, and are then scored on other walks. It takes about ten minutes of one core.
"""

import multiprocessing
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch

from sightwalk.core.charts import Table
from sightwalk.core.los.data.segments import los_by_window, read_links
from sightwalk.core.los.evaluation.metrics import score
from sightwalk.core.los.options import TrainingOptions
from sightwalk.core.los.published.fitting import LEARNING_RATE, set_scaling, train_epoch
from sightwalk.core.los.published.networks import PublishedNetwork
from sightwalk.core.los.training import read_for_training
from sightwalk.core.simulate.channel import simulate_walk
from tests.core.los.literal import Literal, literal_epoch, literal_logits

EPOCHS = 3
SEEDS = range(3)


def data(seeds):
    walks = [simulate_walk(20, seed=seed, rx=1, streams=1) for seed in seeds]
    return read_for_training(walks, TrainingOptions("cnn-lstm"))


def accuracy(shuffled, seed):
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    rng, training = np.random.default_rng(seed), data(range(6))
    (arrays,) = read_links(training.segments).values()
    network = PublishedNetwork("cnn-lstm", 50, training.layouts)
    set_scaling(network, arrays)
    trained = Literal(network) if shuffled else network
    optimiser = torch.optim.Adam(trained.parameters(), LEARNING_RATE)
    for _ in range(EPOCHS):
        if shuffled:
            list(literal_epoch(trained, optimiser, arrays, 50, rng))
        else:
            list(train_epoch(trained, optimiser, arrays, rng))
    literal = trained if shuffled else Literal(network)
    tests = [piece for s in data(range(10, 30)).segments for piece in s.pieces(8, step=100)]
    logits = np.concatenate([literal_logits(literal, segment.read(), 50) for segment in tests])
    los = los_by_window(tests)
    return 100 * score(logits, los, np.zeros(len(los), int)).balanced_accuracy


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=int, default=1)
    rows = []
    with ProcessPoolExecutor(
        parser.parse_args().cores, multiprocessing.get_context("spawn")
    ) as pool:
        runs = {kind: pool.map(accuracy, [kind] * len(SEEDS), SEEDS) for kind in (True, False)}
        for shuffled, name in [(True, "Shuffled windows"), (False, "Neighbouring windows")]:
            found = list(runs[shuffled])
            measured = f"{np.mean(found):.1f} (seeds {min(found):.1f} to {max(found):.1f})"
            rows.append([f"{name}, {EPOCHS} epochs", measured, "" if shuffled else "the same"])
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
