"""Decoding each radio's files, beside csiread (pip install csiread), and memory at a million."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from inspect import signature
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import csiread

from sightwalk.core.charts import Table
from sightwalk.core.formats.files import read_file
from tests.benchmarks.long_logs import esp32, feitcsi, intel5300, nexmon
from tests.benchmarks.race import ROUNDS, race
from tests.shared_data import DATA

PACKETS = 100_000
MANY_PACKETS = 1_000_000
PEAK = """
import sys
from pathlib import Path
from sightwalk.core.formats.files import read_file
from sightwalk.core.measurements import blocks
def peak_mb():
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
before = peak_mb()
print(sum(len(block) for block in blocks(read_file(Path(sys.argv[1])).packets)), peak_mb() - before)
"""


class Case(NamedTuple):
    file: str  # a real one, under radios/
    lengthen: Callable  # takes its bytes and a number of packets, and yields those of a longer one
    rival: Callable | None  # takes the longer one's path, if csiread reads it
    at_a_million: bool = False


def csiread_esp32(values):
    return lambda path: csiread.ESP32(str(path), False, maxlen=values).read()


def csiread_nexmon(chip, width_mhz):
    return lambda path, room=0: csiread.Nexmon(str(path), chip, width_mhz, False, room).read()


def csiread_intel(rx, streams):
    return lambda path, room=0: csiread.Intel(str(path), rx, streams, 0, False, room).read()


CASES = [
    Case("esp32/tool_lltf_only.csv", esp32, csiread_esp32(128), at_a_million=True),
    Case("esp32/tool_mixed.csv", esp32, csiread_esp32(384)),
    Case("esp32/recv_ht40.csv", esp32, None),
    Case("nexmon/pi_old_20.pcap", nexmon, csiread_nexmon("43455c0", 20), at_a_million=True),
    Case("nexmon/pi_rssi_80.pcap", nexmon, csiread_nexmon("43455c0", 80)),
    Case("nexmon/asus_float_80.pcap", nexmon, csiread_nexmon("4366c0", 80)),
    Case("intel5300/monitor_frames.dat", intel5300, csiread_intel(3, 1), at_a_million=True),
    Case("intel5300/ht40.dat", intel5300, csiread_intel(3, 2)),
    Case("feitcsi/ht40.dat", feitcsi, None, at_a_million=True),
]


def write(case, count, path):
    with path.open("wb") as file:
        file.writelines(case.lengthen((DATA / "radios" / case.file).read_bytes(), count))


def decoding(case, path):
    def ours():
        assert len(read_file(path).packets[:]) == PACKETS

    if case.rival:
        plain = race(ours, lambda: case.rival(path))
        if "room" not in signature(case.rival).parameters:
            return plain
        return f"{plain}; told the count, {race(ours, lambda: case.rival(path, PACKETS + 1))}"
    times_s = []
    for _ in range(ROUNDS):
        began = perf_counter()
        ours()
        times_s.append(perf_counter() - began)
    return f"{min(times_s):.3f} s; csiread does not read it"


def memory(path):
    count, peak_mb = subprocess.check_output([sys.executable, "-c", PEAK, path]).split()
    assert int(count) == MANY_PACKETS
    return f"{float(peak_mb):,.0f} MB for a file of {path.stat().st_size / 1e6:,.0f} MB"


def main():
    """Arguments choose cases by a part of their file's name."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log")
        for case in CASES:
            if any(word in case.file for word in sys.argv[1:] or [""]):
                write(case, PACKETS, path)
                rows.append([case.file, f"Decode {PACKETS:,}", decoding(case, path), "2x"])
                if case.at_a_million:
                    write(case, MANY_PACKETS, path)
                    rows.append([case.file, f"Memory, {MANY_PACKETS:,}", memory(path), "Bounded"])
    print(Table(["Packets of", "Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
