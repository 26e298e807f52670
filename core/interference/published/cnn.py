"""The spectrum CNN. The thesis gives its inputs and outputs; its layers are ours."""

from copy import deepcopy
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from sightwalk.core.interference.library import Library
from sightwalk.core.interference.published.matching import Comparator
from sightwalk.core.interference.results import MethodOutput
from sightwalk.core.interference.windows import SAMPLE_SWEEPS
from sightwalk.core.measurements import Sweeps

STEPS = 600
BATCH = 64
FEATURES = 64
POSITIONS = 56
MAX_LOSS_DB = 35.0  # by which a reference is turned down, as distance would
SCALE_DB = 20.0


class Body(nn.Module):
    """From [sample, sweep, bin] to the features that the last layer reads."""

    def __init__(self) -> None:
        super().__init__()
        self.each_sweep = nn.Conv1d(1, 8, 5, padding=2)
        self.over_time = nn.Conv1d(16, 16, 5, stride=2, padding=2)
        self.dense = nn.Linear(16 * POSITIONS, FEATURES)

    def forward(self, levels: Tensor) -> Tensor:
        sweeps = (
            self.each_sweep(levels.flatten(0, 1)[:, None]).relu().unflatten(0, levels.shape[:2])
        )
        maps = self.over_time(torch.cat([sweeps.mean(1), sweeps.amax(1)], 1)).relu()
        if maps.shape[2] != POSITIONS:
            maps = functional.adaptive_max_pool1d(maps, POSITIONS)
        features: Tensor = self.dense(maps.flatten(1)).relu()
        return features


class SpectrumCnn(Comparator):
    """Class 0 is "none", learned from the background, or from a bare floor if there is none."""

    def __init__(
        self,
        kind: str,
        library: Library,
        frequency_hz: NDArray[np.float64],
        seed: int,
        earlier: Self | None = None,
    ) -> None:
        """Train it all or, given an `earlier` network of fewer devices, the last layer alone."""
        super().__init__(library, frequency_hz)
        self._kind = kind
        quiet = self.backgrounds or list(self.references.values())
        self._floor_dbm: float = min(float(np.nanquantile(r.power_dbm, 0.2)) for r in quiet)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.body, self.last = Body(), nn.Linear(FEATURES, len(self.names) + 1)
        if earlier:
            self._floor_dbm = earlier._floor_dbm
            self.body = deepcopy(earlier.body).requires_grad_(False)
        self._train(3e-2 if earlier else 3e-3, seed)

    def classify(self, window: Sweeps) -> MethodOutput:
        """Average the outputs over the samples of a window."""
        with torch.no_grad():
            logits = self._logits(self._samples(window))
        if self._kind == "cnn-sigmoid":
            output = logits.sigmoid().mean(0).double().numpy()[1:]
            return MethodOutput(output > 0.5, output)
        output = logits.softmax(1).mean(0).double().numpy()
        return MethodOutput(np.arange(1, len(output)) == output.argmax(), output[1:])

    def _samples(self, sweeps: Sweeps) -> Tensor:
        """Cut sweeps into [sample, sweep, bin], in dB over the floor."""
        rows = np.arange(max(len(sweeps) // SAMPLE_SWEEPS, 1) * SAMPLE_SWEEPS) % len(sweeps)
        levels = np.nan_to_num(sweeps.power_dbm[rows] - np.float32(self._floor_dbm), neginf=0)
        return torch.from_numpy(levels.reshape(-1, SAMPLE_SWEEPS, levels.shape[1]))

    def _logits(self, levels: Tensor) -> Tensor:
        if self._kind == "cnn-z":
            spread, mean = torch.std_mean(levels, (1, 2), keepdim=True)
            levels = SCALE_DB * (levels - mean) / (spread + 0.1)
        logits: Tensor = self.last(self.body(levels / SCALE_DB))
        return logits

    def _train(self, rate: float, seed: int) -> None:
        """Show it each reference turned down at random, over a random stretch of the background."""
        random = torch.Generator().manual_seed(seed)
        references = [self._samples(reference) for reference in self.references.values()]
        bare = 1.5 * torch.randn((BATCH, *references[0].shape[1:]), generator=random)
        normal = torch.cat([self._samples(recording) for recording in self.backgrounds] or [bare])
        silence = torch.full_like(references[0][:1], -SCALE_DB)
        counts = torch.tensor([1, *map(len, references)])
        first, samples = counts.cumsum(0) - counts, torch.cat([silence, *references])

        parameters = [*self.body.parameters(), *self.last.parameters()]
        optimiser = torch.optim.Adam([p for p in parameters if p.requires_grad], rate)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
        for _ in range(STEPS):
            label = torch.randint(len(counts), (BATCH,), generator=random)
            chosen = first[label] + (torch.rand(BATCH, generator=random) * counts[label]).long()
            loss_db = MAX_LOSS_DB * torch.rand((BATCH, 1, 1), generator=random)
            under = normal[torch.randint(len(normal), (BATCH,), generator=random)]
            logits = self._logits(torch.maximum(samples[chosen] - loss_db, under))
            if self._kind == "cnn-sigmoid":
                wanted = functional.one_hot(label, len(counts)).float()
                loss = functional.binary_cross_entropy_with_logits(logits, wanted)
            else:
                loss = functional.cross_entropy(logits, label)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
