"""An ESP32 that fills a line of 2,000,000 baud, over a pty and through the capture process."""

import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from sightwalk.core.capture.client import Capture
from sightwalk.core.capture.setup import Setup
from sightwalk.core.charts import Table
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.system.clock import now
from sightwalk.core.system.terminals import Pty
from sightwalk.core.walks.opening import open_walk
from tests.core.radios.esp32.printed import ht40_values, line

BYTES_PER_S = 200_000


def measure(folder, seconds, name, values, firmware):
    """A pty holds about as much as a real port. What it will not take is lost, as it would be."""
    line_s = len(line(values, firmware)) / BYTES_PER_S
    count, path = round(seconds / line_s), folder / f"{firmware}.h5"
    texts = (line(values, firmware, number=n, clock=round(n * line_s * 1e6)) for n in range(count))
    text, sent = b"".join(texts), 0
    with closing(Pty(folder / "port")) as wire, Capture() as capture:
        capture.connect(Setup(f"esp32:{folder}/port@2000000", simulated=True))
        capture.start(path, WalkInfo())
        while not (wire.is_at(2_000_000) and path.with_suffix(".h5.journal").exists()):
            time.sleep(0.05)
        time.sleep(0.5)
        process, began = psutil.Process(capture.pid), now()
        cpu_s = -sum(process.cpu_times()[:2])
        while sent < len(text):
            time.sleep(0.001)  # a USB frame
            due = min(sent + 4096, round((now() - began) * BYTES_PER_S))
            wire.write(text[sent:due])
            sent = due
            capture.poll()
        share = (cpu_s + sum(process.cpu_times()[:2])) / (now() - began)
        time.sleep(0.5)
    return [
        [
            f"{count:,} lines of {name} in {seconds} s: lost",
            count - len(open_walk(path).packets),
            0,
        ],
        ["  capture process", f"{share:.1%} of a core", "Under 10%"],
    ]


def main():
    seconds = int(sys.argv[1]) if sys.argv[1:] else 20
    with TemporaryDirectory() as folder:
        rows = measure(Path(folder), seconds, "384 values", ht40_values(), "esp-csi")
        rows += measure(Path(folder), seconds, "104 values", ht40_values()[132:236], "console")
    print(Table(["Work", "Measured", "Target"], [list(map(str, row)) for row in rows]))


if __name__ == "__main__":
    main()
