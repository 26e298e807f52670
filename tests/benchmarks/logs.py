"""Decoding and importing Atheros logs, beside csiread (pip install csiread) in the same run."""

import subprocess
import sys
import tempfile
from pathlib import Path

import csiread

from sightwalk.core.charts import Table
from sightwalk.core.formats.files import read_file
from sightwalk.core.radios.atheros.deframer import AtherosDeframer
from sightwalk.core.radios.atheros.record import Framing
from tests.benchmarks.race import race
from tests.shared_data import DATA

PACKETS = 100_000
# Real little-endian logs with no marker, which is what csiread reads: tones, rx and streams.
LOGS = {
    "citysu_ath_csi_1.dat": (56, 3, 2),
    "csikit_Ant_1.dat": (56, 1, 1),
    "brunosoares_atheros_csi_sample.dat": (56, 3, 3),
}
# The same numbers in the same types, uncompressed like a walk. Unlike a walk, it is not synced.
RIVAL_IMPORT = """
import sys, csiread, h5py
log = csiread.Atheros(sys.argv[1], nrxnum=3, ntxnum=2, pl_size=26, if_report=False, bufsize=100_001)
log.read()
with h5py.File(sys.argv[2], "w") as file:
    file["iq"] = log.csi.view("f8").reshape(*log.csi.shape, 2).astype("i2")
    for name in "timestamp tx_channel err_info Rate nr nc rssi rssi_1 rssi_2 rssi_3".split():
        file[name] = getattr(log, name)
"""


def lengthened(source, folder):
    """Repeat a real log's records, with a clock that runs on."""
    bodies = AtherosDeframer().feed(source.read_bytes())
    with (folder / source.name).open("wb") as file:
        for n in range(PACKETS):
            body = (10_000 * n).to_bytes(8, "little") + bodies[n % len(bodies)][8:]
            file.write(Framing.LENGTH.wrap(body))
    return folder / source.name


def decoding(path, shape, count):
    tones, rx, streams = shape

    def rival():
        csiread.Atheros(
            str(path), rx, streams, tones=tones, if_report=False, bufsize=count + 1
        ).read()

    return race(lambda: read_file(path).packets[:], rival)


def importing(path):
    def process(*words):
        output = path.with_suffix(".h5")
        subprocess.run([sys.executable, *words, output], check=True, capture_output=True)
        output.unlink()

    return race(
        lambda: process("-m", "sightwalk.gui", "import", path, "-o"),
        lambda: process("-c", RIVAL_IMPORT, path),
    )


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in LOGS.items():
            source, size = DATA / "atheros" / name, "x".join(map(str, shape))
            count = len(read_file(source).packets)
            rows.append([f"Decode {count:,} packets, {size}", decoding(source, shape, count), "2x"])
            path = lengthened(source, Path(folder))
            rows.append(
                [f"Decode {PACKETS:,} packets, {size}", decoding(path, shape, PACKETS), "2x"]
            )
        path = Path(folder, next(iter(LOGS)))
        rows.append([f"`import` of {PACKETS:,} packets, 56x3x2", importing(path), "2x"])
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
