import random
import socket
import struct
from array import array
from contextlib import ExitStack
from dataclasses import replace
from fcntl import ioctl
from termios import TIOCOUTQ

import numpy as np
import psutil
import pytest

from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Flag, Packets
from sightwalk.core.radios.atheros.quirks import with_quirks
from sightwalk.core.radios.atheros.record import Framing
from sightwalk.core.radios.radio import BYTE_ORDERS
from sightwalk.core.simulate.standins.cards import TcpCard
from sightwalk.core.system.network import free_loopback_address
from sightwalk.core.walks.opening import open_walk
from tests.core.capture.helpers import pieces, played_walk, records

SO_ATTACH_FILTER, BPF_RETURN = 26, 6
OURS, THEIRS = 0x04F021000001, 0x04F021000002


@pytest.fixture
def listen(recorder):
    """Listen on loopback, and give a way to make senders."""
    with ExitStack() as stack:

        def listen(scheme, **setup):
            address = free_loopback_address(scheme)
            recorder.connect(Setup(str(address), **setup))
            recorder.wait_until_open()

            def sender(host="127.0.0.1"):
                kind = socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM
                made = stack.enter_context(socket.socket(socket.AF_INET, kind))
                made.bind((host, 0))
                made.connect(address[1:])
                return made

            return sender

        yield listen


def received(recorder, count):
    recorder.until(lambda: recorder.health().csi.received >= count)
    return Packets.join(recorder.seen(Packets))


def test_every_udp_framing_in_either_byte_order(recorder, listen):
    sender, ways = listen("udp")(), [(f, order) for f in Framing for order in BYTE_ORDERS]
    for number, (framing, order) in enumerate(ways):
        sender.send(framing.wrap(records(10, order)[number], order))
    assert np.array_equal(received(recorder, 10).iq, played_walk().packets[:10].iq)
    assert recorder.health().csi.rejects == 0


@pytest.mark.parametrize("scheme", ["udp", "tcp"])
def test_it_listens_only_where_it_was_told_and_stays_with_one_host(recorder, listen, scheme):
    sender, bodies = listen(scheme), records(61)
    port = int(recorder._setup.csi.rpartition(":")[2])
    bound = {c.laddr.ip for c in psutil.Process().net_connections() if c.laddr.port == port}
    assert bound == {"127.0.0.1"}

    sender("127.0.0.3").send(b"junk does not make a host the sender")
    ours = sender()
    for body in bodies[:60]:
        ours.send(body)
    received(recorder, 60)
    sender("127.0.0.2").send(records(1, transmitter=THEIRS)[0])
    recorder.until(lambda: "127.0.0.2" in recorder.health().csi.other_hosts)
    ours.send(bodies[60])
    assert np.array_equal(received(recorder, 61).iq, played_walk().packets[:61].iq)


@pytest.mark.parametrize("scheme", ["udp", "tcp"])
def test_junk_is_counted_and_costs_no_packet(recorder, listen, scheme):
    sender, chance = listen(scheme)(), random.Random(1)
    for body in records(30, "big"):
        sender.send(b"\xff\xff\xff\x7f" + chance.randbytes(chance.randrange(10, 900)))
        framed = Framing.OPENWRT.wrap(body, "big")
        for piece in pieces(framed, chance.sample(range(2000), 3 * (scheme == "tcp"))):
            sender.send(piece)
    assert np.array_equal(received(recorder, 30).iq, played_walk().packets[:30].iq)
    assert recorder.health().csi.rejects == 30


@pytest.mark.parametrize("scheme", ["udp", "tcp"])
def test_a_busy_port_is_taken_once_it_is_free(recorder, scheme):
    address = free_loopback_address(scheme)
    kind = socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM
    with socket.socket(socket.AF_INET, kind) as other_program:
        other_program.bind(address[1:])
        recorder.connect(Setup(str(address)))
        recorder.until_state("csi", StreamState.FAILED)
        assert "another program" in recorder.latest.csi.message
    recorder.until(lambda: recorder.latest.csi.state is not StreamState.FAILED)


def test_a_newer_connection_takes_over_from_one_that_was_never_closed(recorder, listen):
    sender, bodies = listen("tcp"), records(120)
    sender().sendall(b"".join(bodies[:60]) + bodies[60][:100])
    received(recorder, 60)
    sender().sendall(b"".join(bodies[60:]))
    assert np.array_equal(received(recorder, 120).iq, played_walk().packets[:120].iq)


@pytest.mark.slow
def test_a_tcp_sender_that_dies_without_a_word_is_found_to_have_gone(recorder, listen, tmp_path):
    """A filter that drops all that reaches the sender's own socket is its power cut."""
    sender = listen("tcp")()
    recorder.begin(tmp_path / "walk.h5")
    sender.sendall(b"".join(records(60)))
    received(recorder, 60)
    recorder.until(lambda: not any(ioctl(sender, TIOCOUTQ, bytes(4))))  # all is acknowledged
    drop_all = array("H", [BPF_RETURN, 0, 0, 0])
    program = struct.pack("HP", 1, drop_all.buffer_info()[0])
    sender.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)
    recorder.until_state("csi", StreamState.GONE)
    assert recorder.end().gaps[-1].cause == "device gone"


def test_every_habit_of_a_real_card_comes_through(recorder):
    odd = with_quirks(played_walk().packets[:], seed=1)
    with TcpCard(replace(played_walk(), packets=odd), hold=True, speed=100) as card:
        recorder.connect(Setup(card.source))
        recorder.until(lambda: card.ready)
        card.play()
        got = received(recorder, len(odd))
    assert {tuple(shape) for shape in got.shape.tolist()} == {(56, 3, 2), (56, 3, 1), (0, 0, 0)}
    assert np.array_equal(got.iq, odd.iq)
    assert np.array_equal(got.rssi_dbm, odd.rssi_dbm, equal_nan=True)
    assert np.diff(got.header["clock_us"].astype(int)).min() < -(2**31)
    assert (np.diff(got.time_s) >= 0).all()
    assert got.usable.all()
    assert recorder.health().csi.lost == recorder.health().csi.rejects == 0


@pytest.mark.slow
def test_real_logs_are_flagged_live_as_they_are_on_import(recorder, listen, data):
    for path in sorted((data / "atheros").glob("*.dat")):
        imported = open_walk(path).packets[:]
        recorder.events.clear()
        listen("tcp")().sendall(path.read_bytes())
        live = received(recorder, len(imported))
        assert np.array_equal(live.iq, imported.iq), path.name
        assert np.array_equal(live.header["flags"], imported.header["flags"]), path.name


def test_loss_is_counted_from_sequence_numbers(recorder, listen):
    sender, bodies = listen("tcp")(), records(70)
    sender.sendall(b"".join(bodies[:10] + bodies[13:]))
    received(recorder, 67)
    assert recorder.health().csi.lost == 3


def test_a_walk_stays_with_its_transmitter_however_loud_another_gets(recorder, listen, tmp_path):
    sender = listen("tcp")()
    recorder.begin(tmp_path / "walk.h5")
    sender.sendall(b"".join(records(100, transmitter=OURS)))
    received(recorder, 100)
    sender.sendall(b"".join(records(500, transmitter=THEIRS)))
    received(recorder, 600)
    assert recorder.health().csi.transmitters == {THEIRS: 500, OURS: 100}
    flags = recorder.end().packets[:].header["flags"]
    assert flags.tolist() == [0] * 100 + [Flag.OTHER_TRANSMITTER] * 500


def test_a_stray_first_packet_does_not_take_the_walk(recorder, listen, tmp_path):
    sender = listen("tcp")()
    recorder.begin(tmp_path / "walk.h5")
    sender.sendall(records(1, transmitter=THEIRS)[0])
    received(recorder, 1)
    sender.sendall(b"".join(records(50, transmitter=OURS)))
    received(recorder, 51)
    assert recorder.end().packets[:].usable.tolist() == [False] + [True] * 50


def test_the_users_choice_of_transmitter_wins(recorder, listen):
    sender = listen("tcp", transmitter=OURS)()
    sender.sendall(b"".join(records(80, transmitter=THEIRS) + records(5, transmitter=OURS)))
    assert received(recorder, 85).usable.tolist() == [False] * 80 + [True] * 5
