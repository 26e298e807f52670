"""Hot and cold on simulated sweeps: false changes while standing still, and the delay when walking.

The target is an unknown among office Wi-Fi, hunted by what was heard of it in the first seconds.
"""

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.interference.hot_cold import Trend
from sightwalk.core.measurements import Marks
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Placed, office, simulate_sweeps
from tests.core.live.hunting import hunted, unknown_target

TARGETS = ("analog camera", "video sender", "cordless phone", "bluetooth", "microwave oven")
ECHO_SHARES = {"light echoes": 0.15, "heavy echoes": 0.5}
SEEDS = range(500, 502)  # not those that it was tuned on
LISTEN_S, SET_OFF_S, STILL_S = 10, 25, 130
NEAR_M, FAR_M = 3, 20  # walked at 1 m/s


def trends(emitter, echo_share, places, seed):
    """Give the time of each reading, and what the meter then said; nothing with no target."""
    placed = Placed(emitter, -35, Marks.from_rows(places), echo_share=echo_share)
    sweeps = simulate_sweeps([*office(seed), placed], places[-1][0], seed=seed)
    target = unknown_target(sweeps.between(0, LISTEN_S), np.mean(emitter.channels_hz))
    said = hunted(target, sweeps, LISTEN_S) if target else []
    return np.array([(each.readings[-1].end_s, each.trend.value) for each in said]).reshape(-1, 2).T


def measured(echo_share):
    runs = [(EMITTERS[name], 10 * seed + n) for n, name in enumerate(TARGETS) for seed in SEEDS]
    changes = minutes = 0
    for emitter, seed in runs:
        time_s, said = trends(emitter, echo_share, [(0, 8), (STILL_S, 8)], seed)
        changes += np.count_nonzero(said[1:] * np.diff(said))
        minutes += np.ptp(time_s) / 60 if len(time_s) else 0
    cells, walking = [f"{changes / minutes:.2f} ({changes} in {minutes:.0f} min)"], []
    for start_m, end_m, right in [(FAR_M, NEAR_M, Trend.HOTTER), (NEAR_M, FAR_M, Trend.COLDER)]:
        places = [(0, start_m), (SET_OFF_S, start_m), (SET_OFF_S + FAR_M - NEAR_M, end_m)]
        delays_s = []
        for emitter, seed in runs:
            time_s, said = trends(emitter, echo_share, places, seed)
            time_s, said = time_s[time_s > SET_OFF_S], said[time_s > SET_OFF_S] * right.value
            delays_s.append(min(time_s[said > 0], default=np.inf) - SET_OFF_S)
            walking += list(said)
        told = np.isfinite(delays_s).sum()
        cells.append(f"{np.median(delays_s):.1f} s ({told} of {len(runs)} walks)")
    return [*cells, f"{np.mean(np.less(walking, 0)):.1%}"]


def main():
    columns = ["Site", "False changes a minute", "Hotter after", "Colder after", "Wrong word"]
    print(Table(columns, [[name, *measured(share)] for name, share in ECHO_SHARES.items()]))


if __name__ == "__main__":
    main()
