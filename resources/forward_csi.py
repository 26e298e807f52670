#!/usr/bin/env python3
"""Send the records of an Atheros CSI card to Sightwalk on another computer.

    sudo python3 forward_csi.py HOST PORT [DEVICE]

There, listen on udp://HOST:PORT. This file stands alone, and runs on Python 3.4 or later.
Of each frame, only the header leaves this computer: the rest may be other people's traffic.
"""

import contextlib
import os
import socket
import struct
import sys
import threading
import time

STATUS_BYTES = 25
FRAME_HEADER_BYTES = 26
READ_BYTES = 65536  # the driver copies a whole record, however few bytes are asked for
HEARTBEAT_S = 0.25  # empty datagrams tell a quiet transmitter from a receiver that has gone


def without_frame_body(record: bytes) -> bytes:
    """Blank the frame after its header. The record is in this computer's byte order."""
    if len(record) < STATUS_BYTES:
        return record
    csi_bytes, frame_bytes = struct.unpack_from("=8xH13xH", record)
    frame_start = STATUS_BYTES + csi_bytes
    return record[: frame_start + min(frame_bytes, FRAME_HEADER_BYTES)].ljust(
        min(frame_start + frame_bytes, len(record)), b"\0"
    )


def forward(host: str, port: int, device: str = "/dev/CSI_dev") -> None:
    family, kind, _, _, place = socket.getaddrinfo(host, port, 0, socket.SOCK_DGRAM)[0]
    sender = socket.socket(family, kind)
    card = os.open(device, os.O_RDONLY | os.O_NOCTTY)

    def send(datagram: bytes) -> None:
        with contextlib.suppress(OSError):  # the cable may be plugged in again
            sender.sendto(datagram, place)

    def beat() -> None:
        while True:
            send(b"")
            time.sleep(HEARTBEAT_S)

    threading.Thread(target=beat, daemon=True).start()
    while True:
        record = os.read(card, READ_BYTES)
        if record:
            send(without_frame_body(record))
        else:  # idle for 5 s, unless the device has gone
            os.stat(device)  # noqa: PTH116
            time.sleep(0.001)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or not sys.argv[2].isdigit() or int(sys.argv[2]) > 65535:
        sys.exit("usage: forward_csi.py HOST PORT [DEVICE]")
    try:
        forward(sys.argv[1], int(sys.argv[2]), *sys.argv[3:])
    except KeyboardInterrupt:
        pass
    except OSError as error:
        sys.exit(str(error) + ". Check the host, load the ar9003_csi driver, and run this as root.")
