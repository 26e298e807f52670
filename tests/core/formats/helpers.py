"""Files and records built from their specifications, with none of the product's code."""

import csv
import gzip
import struct
from datetime import datetime, timedelta

import h5py
import numpy as np
import openpyxl
import pytest

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.files import read_file

SENDER = 0x04F0210A1B2C
LEVELS = np.array([[-100.5, -90, -45.5, -101], [-99, -91.5, -46, -102], [-98, -92, -47.5, -103]])
FREQUENCIES_HZ = 2400e6 + 758_929 * np.arange(4)


def some_iq(seed=0, shape=(56, 3, 2)):
    return np.random.default_rng(seed).integers(-512, 512, (*shape, 2)).astype(np.int16)


def packed(iq):
    """One stream of 10-bit values: imaginary first, and the receive chain changing fastest."""
    bits = count = 0
    for tone in iq.tolist():
        for stream in range(len(tone[0])):
            for chain in tone:
                for value in reversed(chain[stream]):
                    bits |= (value & 0x3FF) << count
                    count += 10
    return bits.to_bytes(count // 8, "little")


def frame(sequence=0, sender=SENDER, tid=0, control=0x0188, body=b"secret traffic"):
    addresses = b"\xaa" * 6 + sender.to_bytes(6, "big") + b"\xbb" * 6
    start = struct.pack("<HH18sHH", control, 44, addresses, sequence << 4, tid)
    return start + b"\xee\xee" + body + b"FCS!"


def record(
    clock_us=1000,
    iq=None,
    *,
    order="little",
    channel=2437,
    rssi=(52, 38, 52, 36),
    phy_error=0,
    payload=None,
    **frame_fields,
):
    """With no `iq`, a record that has no CSI and a junk count of streams."""
    tones, rx, streams = (56, 3, 9) if iq is None else iq.shape[:3]
    csi = b"" if iq is None else packed(iq)
    payload = frame(**frame_fields) if payload is None else payload
    layout = ("<" if order == "little" else ">") + "QHHBBBBBBBbbbbH"
    fields = (len(csi), channel, phy_error, 0, 0x8F, tones == 114, tones, rx, streams)
    return struct.pack(layout, clock_us, *fields, *rssi, len(payload)) + csi + payload


def log(bodies, order="little"):
    return b"".join(len(body).to_bytes(2, order) + body for body in bodies)


def steady_records(count, first_us=5_000_000, **fields):
    return [record(first_us + 10_000 * n, sequence=n % 4096, **fields) for n in range(count)]


def cumulative_csv(dates=("2026-03-02",) * 3, times=("09:00:00", "09:00:00", "09:00:01")):
    rows = zip(dates, times, (".250", ".750", ".125"), LEVELS, strict=True)
    lines = [
        "RF Explorer CSV data file: RFExplorer PC Client - Format v002",
        "Start Frequency: 2400MHZ",
        "Step Frequency: 758.929KHZ",
        "Total data entries: 3",
        "Steps per entry: 4",
        "Sweep,Date,Time,Milliseconds,2400.000,2400.759,2401.518,2402.277",
        *(
            ",".join([str(n), *when, *(f"{level:g}" for level in levels)])
            for n, (*when, levels) in enumerate(rows)
        ),
    ]
    return "\r\n".join(lines) + "\r\n"


def rfe(version, count=3):
    def text(content):
        length = len(content)
        return (
            bytes([length]) if length < 128 else bytes([length & 127 | 128, length >> 7])
        ) + content

    start = text(b"RFExplorer PC Client - Format v%03d" % version)
    start += struct.pack("<ddHH" if version == 1 else "<ddIH", 2400, 0.758929, count, 4)
    sweeps = b""
    for n, levels in enumerate(LEVELS):
        if version > 1:
            when = datetime(2026, 3, 2, 9) + timedelta(seconds=n / 2)
            stamp = f"{when:%Y-%m-%dT%H:%M:%S.%f}0+02:00".encode()
            sweeps += struct.pack("<i", len(stamp)) + (text(stamp) if version == 2 else stamp)
        sweeps += struct.pack("<4d", *levels)
    if version > 1:
        start += text(b"Start: 2400.000MHz " * 10) + text(b"Model:WSUB3G")
    if version > 2:
        block = gzip.compress(sweeps, mtime=0)
        sweeps = struct.pack("<ii", len(sweeps), len(block)) + block
    return start + sweeps


def saved(folder, content, name="file.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def saved_table(path, rows, **other_sheets):
    """Write rows as the name says: .xlsx, .csv or .csv.gz."""
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, own_rows in (other_sheets | {"Readings": rows}).items():
            sheet = book.create_sheet(name)
            for row in own_rows:
                sheet.append(row)
        book.save(path)
    else:
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "wt", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    return path


def saved_as_7_3(path, **arrays):
    """Write as MATLAB's -v7.3 does: HDF5 after 512 bytes of its own, with the axes reversed."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, given in arrays.items():
            values = np.atleast_2d(given).T
            if values.dtype.kind == "c":
                pairs = np.empty(values.shape, [("real", "f8"), ("imag", "f8")])
                pairs["real"], pairs["imag"] = values.real, values.imag
                values = pairs
            dataset = file.create_dataset(name, data=values, compression="gzip", compression_opts=1)
            dataset.attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file, Platform: GLNXA64".ljust(124) + b"\x00\x02IM")
    return path


def opened(folder, content, name="file.csv"):
    return read_file(saved(folder, content, name))


def refusal(read, *arguments):
    """Give the one line with which a reader refuses."""
    with pytest.raises(FormatError) as caught:
        read(*arguments)
    assert "\n" not in str(caught.value)
    return str(caught.value)
