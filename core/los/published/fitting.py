"""The published training rules. Constants with no comment are the paper's."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from math import ceil

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits

from sightwalk.core.charts import Chart, Line
from sightwalk.core.los.data.segments import (
    LinkArrays,
    in_blocks,
    los_by_window,
    read_links,
    subsample,
)
from sightwalk.core.los.data.splits import hold_out
from sightwalk.core.los.evaluation.metrics import best_threshold
from sightwalk.core.los.network import UNKNOWN_SPREAD_DB, FitInputs, training_device
from sightwalk.core.los.published.networks import PublishedNetwork

LEARNING_RATE = 0.001
BATCH_WINDOWS = 128
CLIP_WINDOWS = 32  # neighbours in a batch, which share all but a few packets
PATIENCE_EPOCHS = 10
MOST_EPOCHS = 100  # our own bound
_VALIDATION_SHARE = 15 / 85  # of what is left of a 70/15/15 split once the test part is out
_TRAINING_LINK_PACKETS = 200_000  # twice what the paper trained on
_VALIDATION_LINK_PACKETS = 50_000  # our own bound


def fit(inputs: FitInputs) -> tuple[PublishedNetwork, float]:
    """Train until validation accuracy stops gaining, and give the best network and threshold."""
    options = inputs.options
    fold = hold_out(inputs.segments, _VALIDATION_SHARE, options.seed).folds[0]
    training = subsample(fold.train, _TRAINING_LINK_PACKETS, 4 * CLIP_WINDOWS)
    validation = subsample(fold.test, _VALIDATION_LINK_PACKETS, 4 * CLIP_WINDOWS)
    los = los_by_window(validation)
    (arrays,) = read_links(training).values()
    if isinstance(inputs.start, PublishedNetwork):
        network = deepcopy(inputs.start)
    else:
        network = PublishedNetwork(options.architecture, options.window, inputs.layouts)
        set_scaling(network, arrays)
    network.to(training_device())
    optimiser = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    rng = np.random.default_rng(options.seed)

    most_epochs = ceil(MOST_EPOCHS * options.effort)
    history: list[tuple[float, float, float, float]] = []
    best_epoch, best = 0, (network, 0.0)
    for epoch in range(most_epochs):
        expected = min(most_epochs, best_epoch + PATIENCE_EPOCHS + 1 + PATIENCE_EPOCHS // 2)
        loss, accuracy = np.mean(list(train_epoch(network, optimiser, arrays, rng)), axis=0)
        network.eval()
        logits = np.concatenate([network.infer(piece.read())[0] for piece in in_blocks(validation)])
        validation_loss = float(np.logaddexp(0, np.where(los, -logits, logits)).mean())
        history.append((loss, validation_loss, accuracy, float(np.mean((logits >= 0) == los))))
        if epoch == 0 or history[epoch][3] > history[best_epoch][3]:
            best_epoch, best = epoch, (deepcopy(network), best_threshold(logits, los))
        inputs.progress.update((epoch + 1) / expected, _curves(history))
        if epoch - best_epoch >= PATIENCE_EPOCHS:
            break
    return best


def set_scaling(network: PublishedNetwork, arrays: LinkArrays) -> None:
    sample = arrays.iq[:: 1 + len(arrays.iq) // 5000].astype(np.float32)
    network.iq_rms.fill_(max(1.0, float(np.sqrt(np.mean(sample**2)))))
    heard_dbm = arrays.rssi_dbm[np.isfinite(arrays.rssi_dbm)]
    if len(heard_dbm):
        network.rssi_mean_dbm.fill_(float(heard_dbm.mean()))
        network.rssi_spread_db.fill_(max(1.0, float(heard_dbm.std())))
    else:
        network.rssi_spread_db.fill_(UNKNOWN_SPREAD_DB)


def train_epoch(
    network: PublishedNetwork,
    optimiser: torch.optim.Optimizer,
    arrays: LinkArrays,
    rng: np.random.Generator,
) -> Iterator[tuple[float, float]]:
    """Go once through the windows, giving each batch's loss and accuracy."""
    network.train()
    for rows, los in _batches(arrays, network.window, rng):
        iq, rssi_dbm = (network.tensor(a[rows.ravel()]) for a in (arrays.iq, arrays.rssi_dbm))
        encoded = network.encode(iq, rssi_dbm, arrays.layout)
        logits, _ = network.decide(encoded.unflatten(0, rows.shape))
        truth = network.tensor(los)[:, None].expand_as(logits)
        loss = binary_cross_entropy_with_logits(logits, truth)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        yield loss.item(), ((logits >= 0) == truth).float().mean().item()


def _batches(
    arrays: LinkArrays, window: int, rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.bool_]]]:
    """Give the rows [clip, packet] and labels [clip] of clips drawn from all over the walks."""
    length = min(CLIP_WINDOWS, *(int(arrays.windows[arrays.los == c].max()) for c in (0, 1)))
    clips = arrays.windows // length
    run = np.repeat(np.arange(len(clips)), clips)
    place = np.arange(len(run)) - (clips.cumsum() - clips)[run]
    # What does not fill a clip is left at a different end of its run in each epoch.
    first = (arrays.first_row + rng.integers(arrays.windows % length + 1))[run] + place * length
    # Each label is spread evenly through the epoch, or many batches would hold only one.
    turn = np.empty(len(run))
    for same in (arrays.los[run], ~arrays.los[run]):
        turn[same] = (rng.permutation(same.sum()) + rng.random()) / same.sum()
    for batch in np.array_split(np.argsort(turn), ceil(len(run) * length / BATCH_WINDOWS)):
        yield first[batch, None] + np.arange(length + window - 1), arrays.los[run[batch]]


def _curves(history: Sequence[tuple[float, float, float, float]]) -> list[Chart]:
    epochs = np.arange(1, len(history) + 1)
    losses, accuracies = np.transpose(history).reshape(2, 2, -1)

    def lines(values: NDArray[np.float64]) -> list[Line]:
        return [Line(epochs, values[0], "Training", 0), Line(epochs, values[1], "Validation", 1)]

    return [
        Chart("Loss", "Epoch", "Cross-entropy", lines(losses)),
        Chart("Accuracy", "Epoch", "Accuracy (%)", lines(100 * accuracies)),
    ]
