"""5,000 simulated packets/s of 3x3x56 over loopback UDP, through the capture process, no window."""

import os
import socket
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from sightwalk.core.capture.client import Capture
from sightwalk.core.capture.events import SkippedBlocks
from sightwalk.core.capture.setup import Setup
from sightwalk.core.charts import Table
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.system import network
from sightwalk.core.walks.opening import open_walk
from tests.benchmarks.flood import flooding

RATE_HZ = 5000
OLD_LINUX_LIMIT = 212_992  # the default of net.core.rmem_max on most distributions

# The capture process imports this module too, which is how it comes to ask for less.
network.RECEIVE_BUFFER_BYTES = int(os.environ.get("BUFFER_BYTES", network.RECEIVE_BUFFER_BYTES))


def granted_bytes():
    with network.listen(network.free_loopback_address("udp")) as listener:
        return listener.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)


def measure(folder, seconds, buffer_bytes):
    os.environ["BUFFER_BYTES"] = str(buffer_bytes)
    network.RECEIVE_BUFFER_BYTES = buffer_bytes
    source, path, skipped = str(network.free_loopback_address("udp")), folder / "walk.h5", 0
    with Capture() as capture:
        capture.connect(Setup(source, simulated=True))
        capture.start(path, WalkInfo())
        while len(capture.poll()) == 0 or not path.with_name("walk.h5.journal").exists():
            time.sleep(0.05)
        process = psutil.Process(capture.pid)
        cpu_s = -sum(process.cpu_times()[:2])
        with flooding(source, RATE_HZ * seconds) as sent:
            while not sent.done():
                time.sleep(1 / 30)
                skipped += sum(e.packets for e in capture.poll() if isinstance(e, SkippedBlocks))
        cpu_s += sum(process.cpu_times()[:2])
    lost = sent.result() - len(open_walk(path).packets)
    path.unlink()
    work = (
        f"{sent.result():,} packets in {seconds} s, {granted_bytes() // 1024:,} KiB socket buffer"
    )
    return [
        [f"{work}: lost", f"{lost:,}", "0"],
        ["  kept from the screen", f"{skipped:,}", ""],
        ["  capture process", f"{cpu_s / seconds:.0%} of a core", ""],
    ]


def main(seconds=60):
    with TemporaryDirectory() as folder:
        buffers = (network.RECEIVE_BUFFER_BYTES, OLD_LINUX_LIMIT)
        rows = [row for size in buffers for row in measure(Path(folder), int(seconds), size)]
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
