"""Balanced accuracy on real recordings, over 50-packet windows, as the mean of three seeds.

It takes about ten minutes of one core. The published network, with --published, takes hours.
"""

import multiprocessing
from argparse import ArgumentParser
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import LogisticRegression

from sightwalk.core.charts import Table
from sightwalk.core.los.data.segments import read_links
from sightwalk.core.los.default.features import Features
from sightwalk.core.los.default.fitting import sample_recorded
from sightwalk.core.los.default.network import DefaultNetwork
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.los.model import load_model
from sightwalk.core.los.options import ARCHITECTURES, DEFAULT, TrainingOptions
from sightwalk.core.los.recipes import RECIPES, Recipe
from sightwalk.core.los.training import cross_validate, train
from sightwalk.core.measurements import Packets
from sightwalk.core.measurements.cleaning import as_csi, cleaner_for
from sightwalk.core.walks.opening import open_walks
from tests.shared_data import DATA

SEEDS = range(3)
HALVES = {"lower": slice(57), "upper": slice(57, None)}
SETTINGS = {
    "ESP32, 5 folds by recording": ("los-esp32", None, "walk", "88"),
    "ESP32, each building left out": ("los-esp32", None, "site", "86"),
    "The same, lower 20 MHz only": ("los-esp32", "lower", "site", "80"),
    "The same, upper 20 MHz only": ("los-esp32", "upper", "site", "80"),
    "Robot, each spot left out": ("los-robot", None, "site", ""),
}


class Logistic(DefaultNetwork):
    """Logistic regression on four scalars of the cleaned channel: what the network must beat."""

    def encode_rows(self, iq, rssi_dbm, layout):
        csi, rssi_dbm = self.receiver(layout).correct(as_csi(iq), rssi_dbm)
        return scalars(Features.of(csi, cleaner_for(layout)), rssi_dbm).T

    def decide_runs(self, encoded):
        means = sliding_window_view(encoded, self.window, axis=2).mean(axis=3)
        return np.float32(self.fitted.coef_[0] @ means + self.fitted.intercept_), means


def scalars(features, rssi_dbm):
    """RSSI, the correlation of amplitude with group delay, peak amplitude, and ripple."""
    return np.concatenate([rssi_dbm[..., None] / 8, features.measures[..., [0, 2, 3]]], axis=-1)


def fit_logistic(inputs):
    (arrays,) = read_links(inputs.segments, cut=Logistic.cut).values()
    network = Logistic(inputs.options.window, [arrays.layout])
    sample, _ = sample_recorded(network, arrays, 4096, np.random.default_rng(inputs.options.seed))
    means = scalars(sample.features, sample.rssi_dbm).mean(axis=1)
    network.fitted = LogisticRegression(C=0.03).fit(means, sample.los)
    return network, 0.0


ARCHITECTURES["logistic"] = "Logistic regression"
RECIPES["logistic"] = Recipe(Logistic, fit_logistic, quick=True)


@cache
def walks_in(folder, half=None):
    def narrowed(walk):
        packets, tones = walk.packets, HALVES[half]
        kept = packets.time_s, packets.iq[:, tones], packets.rssi_dbm, packets.subcarriers[tones]
        return replace(walk, packets=Packets.of(*kept))

    return list(map(narrowed, walks_in(folder))) if half else open_walks([DATA / folder])


def run(setting, architecture, seed):
    folder, half, by, _ = SETTINGS[setting]
    return cross_validate(walks_in(folder, half), by, TrainingOptions(architecture, seed=seed))


def calibration_error(site):
    """Train and calibrate on the other buildings, as `train` does."""
    walks = walks_in("los-esp32")
    model = train([walk for walk in walks if walk.site != site]).model
    return evaluate(model, [walk for walk in walks if walk.site == site]).calibration_error


def mean_of(scores):
    accuracy = [100 * each.balanced_accuracy for each in scores]
    low, high = 100 * np.mean([each.interval for each in scores], axis=0)
    seeds = f"; seeds {min(accuracy):.1f} to {max(accuracy):.1f}" if np.ptp(accuracy) else ""
    auc = np.mean([each.auc for each in scores])
    return f"{np.mean(accuracy):.1f} (interval {low:.1f} to {high:.1f}{seeds}; AUC {auc:.3f})"


def rows(pool, published):
    methods = {DEFAULT: "default", "logistic": "logistic regression"}
    jobs = {(s, method): name for s in SETTINGS for method, name in methods.items()}
    jobs |= {(s, "cnn-lstm"): "published network" for s in list(SETTINGS)[:2] if published}
    running = {job: [pool.submit(run, *job, seed) for seed in SEEDS] for job in jobs}
    sites = sorted({walk.site for walk in walks_in("los-esp32")})
    errors = pool.map(calibration_error, sites)
    for (setting, method), name in jobs.items():
        results = [each.result() for each in running[setting, method]]
        if method == DEFAULT:
            yield f"{setting}: RSSI threshold", mean_of([r.baseline for r in results]), ""
        target = SETTINGS[setting][3] if method == DEFAULT else ""
        yield f"{setting}: {name}", mean_of([result.scores for result in results]), target
    measured = ", ".join(f"{site} {error:.2f}" for site, error in zip(sites, errors, strict=True))
    yield "Calibration error in a building left out", measured, ""
    for folder, target in [("los-esp32", "80"), ("los-robot", "")]:
        result = evaluate(load_model(), walks_in(folder))
        measured = f"{mean_of([result.scores])}; calibration error {result.calibration_error:.2f}"
        yield f"Starter model on {folder}", measured, target


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--published", action="store_true", help="add the published CNN-LSTM")
    parser.add_argument("--cores", type=int, default=1)
    arguments = parser.parse_args()
    with ProcessPoolExecutor(arguments.cores, multiprocessing.get_context("spawn")) as pool:
        print(Table(["Work", "Measured", "Target"], list(rows(pool, arguments.published))))


if __name__ == "__main__":
    main()
