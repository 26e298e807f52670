"""SIGHTWALK_OLD_PYTHON may name an old interpreter to run the forwarder with."""

import ast
import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Packets
from sightwalk.core.radios.atheros.record import Framing
from sightwalk.core.simulate.standins.cards import DeviceCard
from sightwalk.core.system.network import free_loopback_address
from sightwalk.core.system.terminals import Pty
from sightwalk.resources import resource
from tests.core.capture.helpers import PATIENCE_S, played_walk, records, running

FORWARDER = [os.environ.get("SIGHTWALK_OLD_PYTHON", sys.executable), resource("forward_csi.py")]


def test_its_syntax_is_that_of_an_old_python():
    tree = ast.parse(resource("forward_csi.py").read_text(), feature_version=(3, 4))
    assert not any(isinstance(node, ast.JoinedStr) for node in ast.walk(tree))


@pytest.mark.slow
def test_it_forwards_the_card_and_its_death_is_noticed(recorder):
    address = free_loopback_address("udp")
    recorder.connect(Setup(str(address)))
    recorder.wait_until_open()
    with (
        DeviceCard(played_walk(), stale=1, hold=True, speed=1.01) as card,
        running(*FORWARDER, address.host, address.port, card.source) as forwarder,
    ):
        recorder.next(Packets)
        card.play()
        recorder.until_more("csi", 20)
        forwarder.kill()
        recorder.until_state("csi", StreamState.GONE)
    forwarded, played = Packets.join(recorder.seen(Packets))[1:21], played_walk().packets[:20]
    assert np.array_equal(forwarded.iq, played.iq)
    assert np.array_equal(forwarded.header["sequence"], played.header["sequence"])


def test_the_body_of_a_frame_never_leaves(tmp_path):
    (record,) = records(1, sys.byteorder)
    device = Pty(tmp_path / "CSI_dev")
    device.write(Framing.TRAILER.wrap(record[:-1014] + b"\xaa" * 1014, sys.byteorder))
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(PATIENCE_S)
        with running(*FORWARDER, *listener.getsockname(), tmp_path / "CSI_dev"):
            datagram = next(filter(None, iter(lambda: listener.recv(65536), None)))
    device.close()
    assert datagram == record[:-1014] + bytes(1014)


def test_a_missing_device_is_one_line(tmp_path):
    command = [*FORWARDER, "127.0.0.1", str(free_loopback_address("udp").port), tmp_path / "none"]
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode == 1
    assert len(failed.stderr.splitlines()) == 1
