"""Recording, sealing, reading and summarising long walks. Needs 13 GB of temporary space."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import h5py
import numpy as np

from sightwalk.core.charts import Table
from sightwalk.core.measurements import Label, blocks
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.hdf5.schema import STREAMED
from sightwalk.core.walks.journal.sealing import seal
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.benchmarks.long_walks import CAMPAIGN_S, in_fresh_process, long_walk, peak_mb


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def record(path, seconds):
    """Write ten packets at a time, as the recorder does, but sync only at the end."""
    walk = long_walk(seconds)
    writer = JournalWriter(path, walk.info)
    for lap in blocks(walk.packets, 10_000):
        for packets in blocks(lap, 10):
            writer.add_packets(packets)
            writer.flush(packets.time_s[-1])
    writer.close(seconds)
    return len(walk.packets), peak_mb()


def timed_seal(path):
    return timed(seal, path), peak_mb()


def recording_rows(folder, seconds):
    path, size = folder / "long.h5", f"{seconds:,} s"
    started = time.perf_counter()
    packets, record_mb = in_fresh_process(record, path, seconds)
    rate = packets / (time.perf_counter() - started)
    yield f"Journal {size}", f"{rate:,.0f} packets/s, peak {record_mb:.0f} MB", "flat memory"
    seal_s, seal_mb = in_fresh_process(timed_seal, path)
    assert len(open_walk(path).packets) == packets
    yield f"Seal {size}", f"{seal_s:.1f} s, peak {seal_mb:.0f} MB", "flat memory"


def reading_rows(path):
    packets = open_walk(path).packets
    names = [name for name in STREAMED if name.startswith("csi/")]
    for work, rows in [("50 in a row", slice(9000, 9050)), ("every 479th", slice(0, None, 479))]:
        with h5py.File(path) as file:
            datasets = [file[name] for name in names]
            assert np.array_equal(file["csi/iq"][rows], packets[rows].iq)
            plain_s = min(timed(list, (each[rows] for each in datasets)) for _ in range(9))
        ours_s = min(timed(packets.__getitem__, rows) for _ in range(9))
        measured = f"{ours_s * 1000:.2f} ms; h5py, held open, {plain_s * 1000:.2f} ms"
        yield f"Read packets, {work}", measured, ""
    editor = Editor(path)
    edit_s = statistics.median(timed(editor.relabel, at, at + 99, Label(at % 2)) for at in range(9))
    yield "One durable edit", f"{edit_s * 1000:.0f} ms", ""
    yield f"Fold edits into {CAMPAIGN_S:,} s", f"{timed(editor.close):.1f} s", ""


def listing_rows(folder):
    walk = long_walk(100)
    for number in range(100):
        write_walk(folder / f"{number}.h5", walk)
    campaign = Campaign(folder)
    first_s, again_s = timed(campaign.entries), timed(campaign.entries)
    yield "List 100 walks of 100 s", f"{first_s:.2f} s, then {again_s:.2f} s", ""


def start_rows(path, caches):
    """An installed program has its bytecode compiled. A checkout may be compiled at every start."""
    bare = sys.executable, "-c", "import numpy, h5py"
    info = Path(sys.executable).with_name("sightwalk"), "info", path
    cached = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(caches)}
    for work, environment in [("with bytecode", cached), ("as this checkout is", None)]:
        run = partial(subprocess.run, check=True, capture_output=True, env=environment)
        bare_s, info_s = np.median([(timed(run, bare), timed(run, info)) for _ in range(15)], 0)
        measured = f"{info_s / bare_s:.2f}x ({info_s * 1000:.0f} ms against {bare_s * 1000:.0f} ms)"
        yield f"info against importing numpy and h5py, {work}", measured, "1.5x"


def main():
    with tempfile.TemporaryDirectory() as folder:
        rows = [*listing_rows(Path(folder)), *start_rows(Path(folder, "0.h5"), Path(folder, "pyc"))]
    with tempfile.TemporaryDirectory() as folder:
        rows += [*recording_rows(Path(folder), CAMPAIGN_S), *reading_rows(Path(folder, "long.h5"))]
    with tempfile.TemporaryDirectory() as folder:
        rows += recording_rows(Path(folder), 10 * CAMPAIGN_S)
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
