"""Fitting the default network to recorded and simulated channels together."""

from copy import deepcopy
from math import ceil

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from sightwalk.core.charts import Chart, Line
from sightwalk.core.los.default.networks import Default
from sightwalk.core.los.examples import read_examples
from sightwalk.core.los.network import Lesson, training_device
from sightwalk.core.los.stretches import thin_out


def fit(lesson: Lesson) -> tuple[Default, float]:
    options = lesson.options
    examples = read_examples(thin_out(lesson.stretches, 150_000, options.window))
    examples = max(examples.values(), key=lambda each: len(each.iq))
    network = deepcopy(lesson.start) if lesson.start else Default(options.window, lesson.layouts)
    network.to(training_device()).train()
    optimiser = torch.optim.AdamW(network.parameters(), 5e-3, weight_decay=0.05, fused=True)
    rng = np.random.default_rng(options.seed)
    chance = examples.windows / np.bincount(examples.los, examples.windows)[examples.los * 1] / 2
    steps, losses = max(30, ceil(300 * options.effort)), []
    for step in range(steps):
        run = rng.choice(len(chance), 48, p=chance)
        first = examples.first_row[run] + rng.integers(examples.windows[run])
        rows = (first[:, None] + np.arange(network.steps) * network.stride).ravel()
        iq, rssi_dbm = network.tensor(examples.iq[rows]), network.tensor(examples.rssi_dbm[rows])
        logit, _ = network.read(
            network.encode(iq, rssi_dbm, examples.layout).unflatten(0, (48, -1))
        )
        loss = binary_cross_entropy_with_logits(logit, network.tensor(examples.los[run]))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
        line = Line(np.arange(step + 1), np.array(losses), "Recorded")
        lesson.meter.show(step / steps, [Chart("Loss", "Step", "Cross-entropy", [line])])
    return network, 0.0
