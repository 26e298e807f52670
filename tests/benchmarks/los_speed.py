"""Speed of the line-of-sight models. The rival is the same network, window by window, in torch."""

import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from sightwalk.core.charts import Table
from sightwalk.core.live.analyses.los_detector import LiveDetector
from sightwalk.core.live.analyses.verdict import Indicator
from sightwalk.core.los.data.segments import read_links
from sightwalk.core.los.model import load_model
from sightwalk.core.los.network import one_thread
from sightwalk.core.los.options import TrainingOptions
from sightwalk.core.los.published.fitting import LEARNING_RATE, set_scaling, train_epoch
from sightwalk.core.los.published.networks import PublishedNetwork
from sightwalk.core.los.scoring import predict
from sightwalk.core.los.training import read_for_training, train
from sightwalk.core.measurements import Label, blocks
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.literal import Literal, literal_epoch, literal_logits


def timed(work, *arguments):
    """Count processor time: all of this runs on one thread, and other load then matters less."""
    started = time.process_time()
    result = work(*arguments)
    return time.process_time() - started, result


def scoring_rows(walks):
    model = train(walks[:3], TrainingOptions("cnn-lstm", effort=0.01)).model
    walk = simulate_walk(1000, seed=99, rx=1, streams=1)
    literal = Literal(model.network)
    ours_s, found = timed(predict, model, walk)
    with one_thread():
        literal_s, logits = timed(literal_logits, literal, walk.packets[:4049], 50)
    difference = np.abs(logits.sigmoid().numpy() - found.p_los[:4000]).max()
    ours, rival = len(found) / ours_s, 4000 / literal_s
    rates = f"{ours:,.0f} against {rival:,.0f} windows/s"
    measured = f"{ours / rival:.0f}x: {rates}, equal to {difference:.0e}"
    yield "Score every window, published network", measured, "50x"


def epoch_rows(walks):
    data = read_for_training(walks, TrainingOptions("cnn-lstm"))
    (arrays,) = read_links(data.segments).values()
    network = PublishedNetwork("cnn-lstm", 50, data.layouts)
    set_scaling(network, arrays)
    literal, rng, windows = Literal(network), np.random.default_rng(0), arrays.windows.sum()
    ours, rival = (
        torch.optim.Adam(n.parameters(), LEARNING_RATE, fused=True) for n in (network, literal)
    )
    with one_thread():
        batches = literal_epoch(literal, rival, arrays, 50, rng)
        next(batches)
        sample_s, sampled = timed(sum, islice(batches, 20))
        ours_s, _ = timed(list, train_epoch(network, ours, arrays, rng))
    literal_s = sample_s * windows / sampled
    measured = (
        f"{literal_s / ours_s:.0f}x: {ours_s:.1f} s against {literal_s:.0f} s (from 20 batches)"
    )
    yield f"An epoch of {windows:,} windows, published network", measured, "30x"


def training_rows(walks):
    with tempfile.TemporaryDirectory() as folder:
        for number, walk in enumerate(walks):
            write_walk(Path(folder, f"{number}.h5"), walk)
        command = [
            sys.executable,
            "-m",
            "sightwalk.gui",
            "train",
            folder,
            "-o",
            f"{folder}/a.model",
        ]
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - started
    packets = sum(len(walk.packets) for walk in walks)
    yield f"`train` on {packets:,} one-link packets", f"{seconds:.1f} s", "under 60 s"


def indicator_rows():
    """The indicator is asked ten times a second, on the walk's own clock."""
    detector = LiveDetector(load_model())
    delays_s, costs_s, changes, truths = [], [], 0, 0
    for seed in range(100, 110):
        walk = simulate_walk(60, seed=seed)
        detector.reset()
        times_s, states = walk.packets.time_s[9::10] + 0.01, []
        for now_s, packets in zip(times_s, blocks(walk.packets, 10), strict=True):
            detector.feed(packets)
            cost_s, verdict = timed(detector.verdict, now_s)
            costs_s.append(cost_s)
            states.append(verdict.state)
        states = np.array(states)
        for start_s, end_s, label in walk.labels:
            if label == Label.NLOS and end_s - start_s > 2:
                shown = (times_s > start_s) & (times_s < end_s) & (states == Indicator.NLOS)
                delays_s.append(times_s[shown][0] - start_s if shown.any() else np.inf)
        changes, truths = changes + np.sum(states[1:] != states[:-1]), truths + len(walk.labels)
    measured = f"median {np.median(delays_s):.2f} s; {np.isinf(delays_s).sum()} missed"
    yield f"{len(delays_s)} simulated blockages, to the indicator", measured, "median under 0.5 s"
    yield "Changes of the indicator in those walks", f"{changes}, for {truths} true ones", ""
    yield "One verdict on six links", f"{1000 * np.median(costs_s):.1f} ms", ""

    flood = simulate_walk(4, seed=1, rate_hz=5000, streams=3).packets
    detector.reset()
    seconds, _ = timed(lambda: [detector.feed(packets) for packets in blocks(flood, 125)])
    yield "Feeding 5,000 packets/s", f"{seconds / 4:.1%} of a core", ""
    seconds, found = timed(predict, detector.model, simulate_walk(300, seed=1))
    yield "Score every window, default, six links", f"{len(found) / seconds:,.0f} windows/s", ""


def main():
    walks = [simulate_walk(50, seed=seed, rx=1, streams=1) for seed in range(20)]
    rows = [*scoring_rows(walks), *epoch_rows(walks), *training_rows(walks), *indicator_rows()]
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
