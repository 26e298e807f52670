"""Trains the matching network on simulated sites. With no options it rebuilds the shipped model:

python -m sightwalk.core.interference.network.training
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from sightwalk.core.interference.network.features import (
    FEATURES,
    HIT_DB,
    cell_features,
    over_floor,
    site_features,
)
from sightwalk.core.interference.network.model import (
    KEY,
    LAYERS,
    MATCHER_FORMAT,
    NAMED,
    SHIPPED,
    MatchingNetwork,
)
from sightwalk.core.interference.network.sites import DEVICES, WINDOWS, Site

STEPS = 18_000
SITES_PER_STEP = 2
LEARNING_RATE, WEIGHT_DECAY = 1.5e-3, 0.1
WARM_UP, COOL_DOWN = 0.01, 0.6  # shares of the steps
COMPARED = 4  # of a site's devices, with each window
OWNED_SWEEPS = 12  # of each window, whose samples are scored one by one
AUDIBLE_SAMPLES = 3  # a device that is on but owns fewer counts neither way
SCREEN_WEIGHT = 0.5
REPORTS = 40


class TorchMatchingNetwork(MatchingNetwork):
    def dense(self, name: str, inputs: Tensor) -> Tensor:
        return functional.linear(
            inputs, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        )

    def convolve(self, name: str, inputs: Tensor, dilation: int = 1) -> Tensor:
        # As pictures one pixel high, with channels last, which is torch's quickest path on a CPU.
        weight = self.weights[f"{name}.weight"].unflatten(1, (1, 3, -1)).permute(0, 3, 1, 2)
        pictures = inputs[:, None].permute(0, 3, 1, 2)
        bias = self.weights[f"{name}.bias"]
        outputs = functional.conv2d(pictures, weight, bias, 1, (0, dilation), (1, dilation))
        return outputs.permute(0, 2, 3, 1).squeeze(1)

    def relu(self, values: Tensor) -> Tensor:
        return values.relu()

    def log1p(self, values: Tensor) -> Tensor:
        return values.log1p()

    def peak(self, state: Tensor) -> Tensor:
        return functional.max_pool2d(
            state[:, None].permute(0, 3, 1, 2), (1, state.shape[1])
        ).flatten(1)

    def join(self, parts: list[Tensor]) -> Tensor:
        return torch.cat(parts, dim=-1)


def initial_weights(rng: Generator) -> dict[str, Tensor]:
    weights = {}
    for name, (outputs, inputs) in LAYERS.items():
        spread = 0.5 / np.sqrt(inputs) * (1 if outputs > 3 else 0.1)
        weights[f"{name}.weight"] = rng.normal(0, spread, (outputs, inputs))
        weights[f"{name}.bias"] = np.zeros(outputs)
    return {
        name: torch.tensor(w, dtype=torch.float32, requires_grad=True)
        for name, w in weights.items()
    }


def site_losses(network: MatchingNetwork, rng: Generator) -> Tensor:
    """Simulate a site. Give the losses on presence, on ownership of samples, and on screening."""
    site = Site(rng)
    analyzer, per_cell, windows = site.analyzer, site.analyzer.bins_per_cell, site.windows()
    level_db = over_floor(windows.level_db)
    spur_db = analyzer.spur_db.reshape(-1, per_cell).max(axis=1)
    background = np.zeros((len(spur_db), FEATURES), np.float32)
    if site.has_background:
        background = cell_features(over_floor(site.backgrounds()), per_cell).mean(axis=0)
    elif rng.random() < 0.5:
        spur_db[:] = 0

    def brief(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).bfloat16()

    where = brief(site_features(background, spur_db, analyzer.cell_mhz)[None])
    codes = network.encode_windows(brief(cell_features(level_db, per_cell)), where)
    references, offsets = network.encode_references(
        brief(cell_features(over_floor(site.references()), per_cell)), where, brief(site.foreign)
    )
    screened = network.screen(codes, references[..., KEY], offsets).float()

    # Each window meets its likeliest devices, chosen without the truth, and then the stranger.
    ranks = screened.detach().numpy() + 1.5 * rng.gumbel(size=screened.shape)
    chosen = np.column_stack([np.argsort(-ranks)[:, :COMPARED], np.full(WINDOWS, DEVICES)])
    asked = chosen[..., None] == np.arange(DEVICES)  # [window, pair, device]
    owned = np.array(
        [np.bincount(row.ravel() + 1, minlength=DEVICES + 1)[1:] for row in windows.owner]
    )
    audible = owned >= AUDIBLE_SAMPLES
    share_named = rng.choice([0, 0.6, 1], (*chosen.shape, 1), p=[0.25, 0.25, 0.5])
    named = audible[:, None] & ~asked & (rng.random(asked.shape) < share_named)
    asked[:, -1] = ~named[:, -1] & [not device.is_wifi for device in site.devices]
    on, heard = ((asked & truth[:, None]).any(axis=-1).ravel() for truth in (windows.on, audible))

    stranger = network.stranger().expand(1, *references.shape[1:])
    picks = brief(np.eye(DEVICES + 1, dtype=np.float32)[chosen.ravel()])
    pairs = picks @ torch.cat([references, stranger])[..., : KEY.start].flatten(1)
    context = brief(named).flatten(0, 1) @ references[..., NAMED].flatten(1)
    by_window = (*chosen.shape, codes.shape[1], -1)
    presence, bells = network.compare(
        codes[:, None], pairs.view(by_window), context.view(by_window)
    )

    def loss(log_odds: Tensor, truth: np.ndarray, counted: np.ndarray) -> Tensor:
        truth_, weight = torch.from_numpy(truth).float(), torch.from_numpy(counted).float()
        return functional.binary_cross_entropy_with_logits(log_odds.float(), truth_, weight)

    pair = np.flatnonzero(heard)
    window = pair // chosen.shape[1]
    sampled = np.s_[
        :, rng.permutation(level_db.shape[1])[:OWNED_SWEEPS], rng.integers(per_cell) :: per_cell
    ]
    sample_db, owner = np.nan_to_num(level_db[sampled])[window], windows.owner[sampled][window]
    theirs = (owner >= 0) & asked.reshape(-1, DEVICES)[pair[:, None, None], owner]
    hit = sample_db > HIT_DB / 2
    counted = (hit / np.sqrt(hit.mean(axis=(1, 2), keepdims=True) + 0.02)).astype(np.float32)
    ownership = network.ownership(bells[pair].float(), torch.from_numpy(sample_db))
    return torch.stack(
        [
            loss(presence, heard, heard | ~on),
            loss(ownership, theirs, counted).nan_to_num(),
            SCREEN_WEIGHT * loss(screened, audible, audible | ~windows.on),
        ]
    )


def train(
    path: Path, steps: int = STEPS, seed: int = 0, tell: Callable[[str], None] = print
) -> None:
    """Write the model at each report, so that a run can be tried before it ends."""
    rng, weights_rng = np.random.default_rng(seed).spawn(2)
    weights = initial_weights(weights_rng)
    matrices = [w for w in weights.values() if w.ndim == 2 and min(w.shape) > 3]
    rest = [w for w in weights.values() if w.ndim == 1 or min(w.shape) <= 3]
    optimizers = [
        torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, weight_decay=0, fused=True),
    ]
    losses = []
    for step in range(1, steps + 1):
        pace = min(step / (WARM_UP * steps), 1, (steps + 1 - step) / (COOL_DOWN * steps))
        for _ in range(SITES_PER_STEP):
            network = TorchMatchingNetwork({name: w.bfloat16() for name, w in weights.items()})
            parts = site_losses(network, rng)
            parts.sum().backward()
            losses.append(parts.detach().numpy())
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * pace
            optimizer.step()
            optimizer.zero_grad()
        if step * REPORTS % steps < REPORTS:
            means = "presence {:.4f}, ownership {:.4f}, screen {:.4f}".format(*np.mean(losses, 0))
            tell(f"Step {step} of {steps}: {means}")
            losses.clear()
            arrays = {name: w.detach().half().numpy() for name, w in weights.items()}
            MATCHER_FORMAT.write(path, arrays, {"steps": step, "seed": seed}, force=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the matching network on simulated sites.")
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)  # so that a run repeats
    train(options.output, options.steps, options.seed, lambda line: print(line, flush=True))


if __name__ == "__main__":
    main()
