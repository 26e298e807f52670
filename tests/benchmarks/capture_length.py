"""Ten times the published campaign, simulated, fed to the capture process over loopback TCP.

It needs 12 GB of free disk. An argument gives another number of packets.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from sightwalk.core.capture.client import Capture
from sightwalk.core.capture.events import WalkFailed, WalkSealed, WalkStarted
from sightwalk.core.capture.health import Health
from sightwalk.core.capture.setup import Setup
from sightwalk.core.charts import Table
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.system.clock import now
from sightwalk.core.system.network import free_loopback_address
from sightwalk.core.walks.opening import open_walk
from tests.benchmarks.flood import flooding

PACKETS = 10 * 4300 * 100


def watch(capture, done):
    """Poll until an event is the one, and give the memory of capture and its child on the way."""
    process, sizes_mb = psutil.Process(capture.pid), []
    while not any(map(done, capture.poll())):
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children()]
            sizes_mb.append([each.memory_info().rss / 1e6 for each in family])
        time.sleep(0.01)
    return sizes_mb


def peaks(sizes_mb):
    tenth = len(sizes_mb) // 10
    parts = (sizes_mb[: 2 * tenth], sizes_mb[4 * tenth : 6 * tenth], sizes_mb[8 * tenth :])
    return ", ".join(f"{max(part):.0f}" for part in parts) + " MB"


def main(count=PACKETS):
    count, source = int(count), str(free_loopback_address("tcp"))
    with TemporaryDirectory() as folder, Capture() as capture:
        path = Path(folder, "long.h5")
        capture.connect(Setup(source, simulated=True))
        capture.start(path, WalkInfo())
        watch(capture, lambda event: isinstance(event, WalkStarted))
        began = now()
        with flooding(source, count, rate_hz=100, streams=2):
            recording = watch(capture, lambda e: isinstance(e, Health) and e.csi.received == count)
        stopped = now()
        capture.stop()
        capture.start(Path(folder, "next.h5"), WalkInfo())
        watch(capture, lambda event: isinstance(event, WalkStarted))
        next_began = now()
        sealing = watch(capture, lambda event: isinstance(event, WalkSealed | WalkFailed))
        sealed = now()
        stored, size_gb = len(open_walk(path).packets), path.stat().st_size / 1e9
    rows = [
        [f"{count:,} packets of 3x2x56: lost", f"{count - stored:,}", "0"],
        ["Fed at", f"{count / (stopped - began):,.0f} packets/s", "over 100"],
        ["Recording: peak memory early, midway, late", peaks([s[0] for s in recording]), "flat"],
        ["Stop, until the next walk is recording", f"{next_began - stopped:.2f} s", "at once"],
        [f"Sealing {size_gb:.1f} GB meanwhile", f"{sealed - stopped:.0f} s", ""],
        [
            "Sealing: peak memory early, midway, late",
            peaks([s[1] for s in sealing if s[1:]]),
            "flat",
        ],
    ]
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
