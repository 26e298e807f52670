"""The published networks as the paper's table reads, window by window, with torch's own layers."""

import numpy as np
import torch
from torch import nn


class OverPositions(nn.BatchNorm1d):
    def forward(self, x):
        return super().forward(x.transpose(1, 2).contiguous()).transpose(1, 2).contiguous()


class Literal(nn.Module):
    """Starts with the weights of one of our networks."""

    def __init__(self, ours):
        super().__init__()
        self.inputs = ours.inputs
        self.convolutions = _convolutions(ours.convolutions) if ours.convolutions else nn.Identity()
        head = ours.head
        if hasattr(head, "recurrence"):
            self.lstm = nn.LSTM(head.projection.in_features, 10, batch_first=True)
            self.dense = nn.Sequential(nn.Dropout(0.5), nn.Linear(10, 1))
            weights = [head.projection.weight, head.recurrence.weight]
            _copy(self.lstm, *weights, head.projection.bias, head.recurrence.bias)
            _copy(self.dense, *head.dense.parameters())
        else:
            self.lstm, self.dense = None, nn.Linear(head.projection.weight.numel(), 1)
            _copy(self.dense, head.projection.weight, head.bias)

    def forward(self, iq, rssi_dbm):
        """Take `iq` [window, packet, tone, (re, im)] and RSSI [window, packet]."""
        values, rssi = self.inputs(iq.flatten(0, 1), rssi_dbm.flatten())
        features = self.convolutions(values[:, None]).transpose(1, 2).flatten(1)
        packets = torch.cat([features, rssi], dim=1).unflatten(0, rssi_dbm.shape)
        return self.dense(self.lstm(packets)[0][:, -1] if self.lstm else packets.flatten(1))[:, 0]


def _convolutions(ours):
    first, second, third = nn.Conv1d(1, 32, 8, 2), nn.Conv1d(32, 16, 2), nn.Conv1d(16, 8, 2)
    for layer, source in [(first, ours.first), (second, ours.second), (third, ours.third)]:
        kernel = source.weight.unflatten(1, (-1, layer.in_channels)).transpose(1, 2)
        _copy(layer, kernel, source.bias)
    norms = [OverPositions(norm.num_features) for norm in (ours.first_norm, ours.second_norm)]
    norms[0].load_state_dict(ours.first_norm.state_dict())
    norms[1].load_state_dict(ours.second_norm.state_dict())
    return nn.Sequential(
        *(first, nn.Softplus(), norms[0]),
        *(second, nn.Softplus(), norms[1]),
        *(third, nn.ReLU(), nn.Dropout(0.5)),
    )


def _copy(module, *sources):
    with torch.no_grad():
        for own, source in zip(module.parameters(), sources, strict=True):
            own.copy_(source.reshape(own.shape))


def _windows(iq, rssi_dbm, first_rows, window):
    rows = first_rows[:, None] + np.arange(window)
    return torch.from_numpy(iq[rows]).float(), torch.from_numpy(rssi_dbm[rows])


def literal_logits(literal, packets, window):
    """Score the first link's every window, 8 at a time: larger batches outgrow the cache."""
    iq, rssi_dbm = packets.iq[:, :, 0, 0], packets.rssi_dbm[:, 0]
    starts = np.arange(len(packets) - window + 1)
    batches = np.split(starts, range(8, len(starts), 8))
    with torch.inference_mode():
        return torch.cat([literal.eval()(*_windows(iq, rssi_dbm, b, window)) for b in batches])


def literal_epoch(literal, optimiser, arrays, window, rng):
    """Train on shuffled batches of 128 windows, yielding after each."""
    runs = zip(arrays.first_row, arrays.windows, strict=True)
    starts = np.concatenate([np.arange(first, first + count) for first, count in runs])
    los = torch.from_numpy(np.repeat(arrays.los, arrays.windows)).float()
    literal.train()
    for batch in np.split(rng.permutation(len(starts)), range(128, len(starts), 128)):
        logits = literal(*_windows(arrays.iq, arrays.rssi_dbm, starts[batch], window))
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, los[batch]).backward()
        optimiser.step()
        yield len(batch)
