"""How close the exponent comes, and whether its interval is honest. Walks are simulated."""

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.interference.detecting import make_method
from sightwalk.core.interference.detector import Detector
from sightwalk.core.interference.studies.context import LabelledSet
from sightwalk.core.measurements import Marks
from sightwalk.core.pathloss.device import device_readings
from sightwalk.core.pathloss.estimation import fit_law
from sightwalk.core.pathloss.law import design
from sightwalk.core.pathloss.study import output_readings
from tests.core.interference.helpers import FREQUENCY_HZ, invented, learned, walk_past
from tests.core.pathloss.planted import intervals_hold
from tests.shared_data import DATA


def office_walks():
    labelled = LabelledSet(DATA / "office-spectrum")
    routes, rows = labelled.routes(), []
    for name, target in [("sightwalk", "0.25"), ("nnls", "")]:
        method = make_method(name, labelled.library, labelled.frequency_hz)
        fits = [fit_law(output_readings(method, route)) for route in routes]
        error = np.mean(
            [abs(fit.exponent - r.exponent) for fit, r in zip(fits, routes, strict=True)]
        )
        rows.append(
            [f"Mean error of the exponent, 12 office walks, {name}", f"{error:.2f}", target]
        )
    return rows


def independent_half_width(readings, fit):
    rows = design(readings.distance_m[~readings.censored])
    return 1.96 * fit.shadowing_db * np.sqrt(np.linalg.inv(rows.T @ rows)[1, 1])


def simulated_walks():
    """Walk from and back to invented devices of every kind, hoppers and ovens among them."""
    errors, half_widths, naive = [], [], []
    for seed in range(7000, 7025):
        rng, emitters = np.random.default_rng([seed, 4]), invented(seed)
        detector = Detector(learned(emitters, seed), FREQUENCY_HZ)
        for number, (name, emitter) in enumerate(emitters.items()):
            exponent, far_m = rng.uniform(1.8, 3.6), rng.uniform(20, 40)
            route = Marks.from_rows([(0, 1), (1.5 * far_m, far_m), (3 * far_m, 1)])
            walk = walk_past(
                emitter,
                exponent,
                shadowing_db=rng.uniform(2, 5),
                seed=8 * seed + number,
                route=route,
            )
            readings = device_readings(walk, detector, name)
            fit = fit_law(readings)
            errors.append(abs(fit.exponent - exponent))
            half_widths.append(fit.exponent_ci[1] - fit.exponent)
            naive.append(independent_half_width(readings, fit))
    held, naively = np.mean(np.less(errors, half_widths)), np.mean(np.less(errors, naive))
    return [
        [f"95% intervals that hold the exponent, {len(errors)} walks", f"{held:.1%}", "90 to 98%"],
        ["The same, with readings taken as independent", f"{naively:.1%}", ""],
        [
            "Median error; median half-width",
            f"{np.median(errors):.2f}; {np.median(half_widths):.2f}",
            "",
        ],
    ]


def troubled_walks():
    """Walk along links that start late, pause, fade out and change band."""
    held = intervals_hold(range(50_000, 52_000))
    names = {"exponent": "the exponent", 0.5: "the reach at 50%", 0.9: "the reach at 90%"}
    return [
        [
            f"95% intervals that hold {name}, {len(held[key]):,} fits of troubled link walks",
            f"{np.mean(held[key]):.1%}",
            "90 to 98%",
        ]
        for key, name in names.items()
    ]


def main():
    rows = [*office_walks(), *simulated_walks(), *troubled_walks()]
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
