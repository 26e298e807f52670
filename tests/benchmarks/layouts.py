"""The starter model and the waterfalls on each radio's tones, in the same simulated rooms."""

import time

import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.live import HISTORY_S
from sightwalk.core.los.model import load_model
from sightwalk.core.los.scoring import predict
from sightwalk.core.measurements.traces import COLUMNS, CsiTrace
from sightwalk.core.measurements.waterfalls import CsiView
from tests.core.measurements.layouts import LAYOUTS, rooms_walk

ROOMS, FRAMES = 200, 100


def frame_ms(name, view):
    """Give the processor time to add one packet to a full live picture."""
    packets = rooms_walk(name, rooms=1, packets=COLUMNS + FRAMES).packets
    trace = CsiTrace.of(packets[:COLUMNS])
    trace.waterfall(view)
    start_s = time.process_time()
    for row in range(COLUMNS, len(packets)):
        trace = trace.followed_by(packets[row : row + 1], HISTORY_S)
        trace.waterfall(view)
    return 1e3 * (time.process_time() - start_s) / FRAMES


def rows():
    model = load_model()
    verdicts = {n: predict(model, rooms_walk(n, rooms=ROOMS, packets=50)).los for n in LAYOUTS}
    for name, los in verdicts.items():
        right, alike = (
            np.mean(los == other) for other in (np.arange(ROOMS) % 2 == 0, verdicts["HT40"])
        )
        slowest_ms = max(frame_ms(name, view) for view in CsiView)
        yield name, f"{right:.1%}", f"{alike:.1%}", f"{slowest_ms:.2f}"


def main():
    print(Table(["Tones", "Rooms right", "As at HT40", "Slowest view, ms a frame"], list(rows())))


if __name__ == "__main__":
    main()
