"""`info` and the walk list on 300 walks, and what compression would cost. Needs 3 GB of space."""

import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.walk_file import read_walk, write_walk

WALKS = 300


def best_s(work):
    def timed():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(timed() for _ in range(3))


def listing_rows(folder, seconds):
    walk = simulate_walk(seconds, seed=1)
    for number in range(WALKS):  # each differs, or they would count as copies
        packets = replace(walk.packets, iq=np.roll(walk.packets.iq, number, axis=0))
        write_walk(folder / f"{number}.h5", replace(walk, packets=packets))
    info = Path(sys.executable).with_name("sightwalk"), "info", folder
    info_s = best_s(partial(subprocess.run, info, check=True, capture_output=True))
    list_s = best_s(lambda: Campaign(folder).listing().entries)
    yield f"info on {WALKS} six-link walks of {seconds} s", f"{info_s:.2f} s"
    yield f"List {WALKS} six-link walks of {seconds} s", f"{list_s:.2f} s"


def compression_rows(folder):
    write_walk(plain := folder / "plain.h5", walk := simulate_walk(60, seed=1))
    iq = walk.packets.iq
    with h5py.File(folder / "packed.h5", "w", rdcc_nbytes=0) as file:
        options = {"shuffle": True, "compression": 1, "fletcher32": True}
        packed = file.create_dataset(
            "iq", iq.shape, iq.dtype, chunks=(48, *iq.shape[1:]), **options
        )
        write_s, read_s = best_s(partial(packed.write_direct, iq)), best_s(lambda: packed[:])
        shrunk = iq.nbytes / packed.id.get_storage_size()
    opened_s = best_s(partial(read_walk, plain))
    yield "Open and verify one of 60 s", f"{opened_s * 1000:.1f} ms"
    times = f"written in {write_s * 1000:.0f} ms, read in {read_s * 1000:.0f} ms"
    yield "Its CSI with shuffle and gzip 1", f"{shrunk:.1f}x smaller; {times}"


def main():
    rows = []
    for work in (
        partial(listing_rows, seconds=3),
        partial(listing_rows, seconds=60),
        compression_rows,
    ):
        with tempfile.TemporaryDirectory() as folder:
            rows += work(Path(folder))
    print(Table(["Work", "Measured"], rows))


if __name__ == "__main__":
    main()
