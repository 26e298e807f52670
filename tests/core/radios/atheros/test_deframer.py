import struct
import tracemalloc
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.radios.atheros.decoding import decode
from sightwalk.core.radios.atheros.deframer import AtherosDeframer
from sightwalk.core.radios.atheros.record import Framing
from sightwalk.core.radios.radio import BYTE_ORDERS
from tests.core.formats.helpers import frame, log, record, some_iq

FRAMINGS = {
    Framing.BARE: lambda body, own: body,
    Framing.LENGTH: lambda body, own: own + body,
    Framing.BIG_LENGTH: lambda body, own: struct.pack(">H", len(body)) + body,
    Framing.TRAILER: lambda body, own: body + own,
    Framing.OPENWRT: lambda body, own: struct.pack("<I", len(body) + 2) + body + own,
}


def mixed(order="little"):
    return [
        record(1, some_iq(1), order=order),
        record(2, order=order, payload=b""),
        record(1_800_000_000_000_000, some_iq(3, (114, 1, 1)), order=order),
        record(4, some_iq(4, (56, 1, 1)), order=order),
        record(5, order=order),
    ]


BODIES = mixed()


def framed(bodies, framing, order):
    return [FRAMINGS[framing](body, len(body).to_bytes(2, order)) for body in bodies]


def fed(data, cuts=()):
    deframer = AtherosDeframer()
    pieces = [data[a:b] for a, b in pairwise([0, *sorted(set(cuts)), len(data)]) if data[a:b]]
    return [body for piece in [*pieces, b""] for body in deframer.feed(piece)], deframer.rejects


@pytest.mark.parametrize("order", BYTE_ORDERS)
@pytest.mark.parametrize("framing", Framing)
def test_each_framing_whole_bytewise_and_as_datagrams(framing, order):
    bodies = mixed(order)
    sent = framed(bodies, framing, order)
    stream = b"".join(sent)
    assert [framing.wrap(body, order) for body in bodies] == sent
    assert fed(stream) == fed(stream, range(len(stream))) == (bodies, 0)
    deframer = AtherosDeframer()
    assert [deframer.datagram(datagram) for datagram in sent] == [[body] for body in bodies]
    assert (deframer.datagram(stream), deframer.datagram(b"")) == (bodies, [])
    assert deframer.rejects == 0


def test_a_record_comes_out_with_its_last_byte():
    deframer = AtherosDeframer()
    assert [deframer.feed(log([body])) for body in BODIES] == [[body] for body in BODIES]


@given(st.binary(min_size=7, max_size=300), st.integers(0, 5), st.lists(st.integers(0, 2500)))
def test_junk_costs_no_record_however_the_stream_is_split(junk, place, cuts):
    stream = log(BODIES[:place]) + b"\x99" + junk + b"\x99" * 30 + log(BODIES[place:])
    assert fed(stream, cuts) == (BODIES, 1)


@given(st.integers(1, len(BODIES[0]) - 30), st.lists(st.integers(0, 2500)))
def test_a_record_cut_by_a_restart_is_never_passed_on(kept, cuts):
    whole = [BODIES[0], *BODIES]
    assert fed(log(BODIES[:1])[: 2 + kept] + log(whole), cuts) == (whole, 1)


@given(st.lists(st.integers(0, 2500)))
def test_a_frame_may_carry_a_forwarded_record(cuts):
    carrier = record(9, some_iq(), payload=frame(body=log(BODIES[3:])))
    bodies = [carrier, BODIES[1], carrier]
    assert fed(log(bodies), cuts) == (bodies, 0)


@pytest.mark.parametrize(
    "datagram",
    [b"hello", BODIES[0][:-1], BODIES[0] + b"x", b"\xff\xff" + BODIES[0], b"\xff" * 4 + BODIES[0]],
)
def test_a_datagram_that_is_not_whole_records_is_rejected(datagram):
    deframer = AtherosDeframer()
    assert (deframer.datagram(datagram), deframer.rejects) == ([], 1)


def test_endless_junk_is_counted_and_not_kept():
    deframer, random = AtherosDeframer(), Random(1)
    tracemalloc.start()
    assert not any(deframer.feed(random.randbytes(65_536)) for _ in range(128))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 500_000
    assert deframer.rejects == 128 * 65_536 // 4096
    assert deframer.feed(log(BODIES)) == BODIES


@given(
    st.lists(st.tuples(st.integers(0, 1700), st.binary(max_size=4))), st.lists(st.integers(0, 1700))
)
def test_damage_gives_the_same_decodable_records_however_it_is_split(edits, cuts):
    stream = bytearray(log(BODIES))
    for place, replacement in edits:
        stream[place : place + 2] = replacement
    bodies, _ = fed(bytes(stream))
    assert fed(bytes(stream), cuts)[0] == bodies
    assert len(decode(bodies)) == len(bodies)
    taken = AtherosDeframer().datagram(bytes(stream))
    assert len(decode(taken)) == len(taken)
