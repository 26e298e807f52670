import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import MismatchError
from sightwalk.core.measurements import HT_SUBCARRIERS, Flag, Packets
from sightwalk.core.radios.atheros.decoding import decode
from sightwalk.core.radios.atheros.encoding import encode
from sightwalk.core.radios.radio import BYTE_ORDERS
from tests.core.formats.helpers import SENDER, frame, record, some_iq
from tests.core.walks.helpers import assert_same

shapes = st.tuples(st.sampled_from([56, 114]), st.integers(1, 3), st.integers(1, 3))


@given(st.lists(st.tuples(shapes, st.sampled_from(BYTE_ORDERS)), min_size=1, max_size=4))
def test_every_shape_decodes_exactly_beside_any_other(kinds):
    planted = [some_iq(n, shape) for n, (shape, _) in enumerate(kinds)]
    packets = decode([record(7, iq, order=o) for iq, (_, o) in zip(planted, kinds, strict=True)])
    assert packets.shape.tolist() == [list(shape) for shape, _ in kinds]
    assert packets.header["clock_us"].tolist() == [7] * len(kinds)
    for iq, expected, (tones, rx, streams) in zip(packets.iq, planted, packets.shape, strict=True):
        assert np.array_equal(iq[:tones, :rx, :streams], expected)
        assert np.count_nonzero(iq) == np.count_nonzero(expected)


@pytest.mark.parametrize("order", BYTE_ORDERS)
def test_header_fields(order):
    body = record(
        2**32 - 1, some_iq(), order=order, rssi=(9, -1, -128, 40), phy_error=7, sequence=4095, tid=5
    )
    packets = decode([body])
    (header,) = packets.header
    assert (header["clock_us"], header["channel_mhz"], header["rate"]) == (2**32 - 1, 2437, 0x8F)
    assert (header["transmitter"], header["sequence"], header["tid"]) == (SENDER, 4095, 5)
    assert (header["flags"], header["payload_bytes"]) == (Flag.PHY_ERROR, len(frame()))
    np.testing.assert_array_equal(packets.rssi_dbm, [[-96, np.nan, -55]])


def test_a_record_with_no_csi_keeps_its_rssi():
    packets = decode([record(payload=bytes(1924))])
    assert packets.shape.tolist() == [[0, 0, 0]]
    assert packets.rssi_dbm.tolist() == [[-57, -43, -59]]
    assert packets.header["reported_shape"].tolist() == [[56, 3, 9]]


@pytest.mark.parametrize(("length", "sender"), [(0, 0), (10, 0), (16, SENDER), (25, SENDER)])
def test_a_short_frame_takes_nothing_from_the_next_record(length, sender):
    short = record(payload=frame(sequence=9)[:length])
    header = decode([short, record(), short]).header[[0, 2]]
    assert header["transmitter"].tolist() == [sender] * 2
    assert header["sequence"].tolist() == [-1] * 2


def test_only_qos_data_is_numbered():
    assert decode([record(control=0x0148, sequence=9)]).header["sequence"].tolist() == [-1]


@pytest.mark.parametrize("order", BYTE_ORDERS)
def test_encoding_restores_all_but_the_traffic(order):
    bodies = [
        record(1, some_iq(1), order=order, sequence=77, tid=6),
        record(2, some_iq(2, (114, 3, 1)), order=order, control=0x0148, body=b""),
        record(3, order=order, payload=b""),
    ]
    again = encode(decode(bodies), order)
    for new, old in zip(again, bodies, strict=True):
        payload_at = 25 + int.from_bytes(old[8:10], order)
        assert (new[:payload_at], len(new)) == (old[:payload_at], len(old))
    assert_same(decode(again), decode(bodies))
    assert b"secret" not in b"".join(again)
    sent = again[0][25 + 840 :]
    assert sent[-4:] == zlib.crc32(sent[:26] + sent[28:-4]).to_bytes(4, "little")


def test_another_radios_packets_become_records():
    iq = some_iq(shape=(114, 1, 1))[None]
    packets = decode(encode(Packets.of([2.5], iq, [[-61]], HT_SUBCARRIERS[114])))
    assert np.array_equal(packets.iq, iq)
    assert (packets.rssi_dbm.tolist(), packets.header["clock_us"].tolist()) == (
        [[-61]],
        [2_500_000],
    )


@pytest.mark.parametrize(("tones", "value"), [(30, 0), (56, 512), (56, -513)])
def test_what_a_record_cannot_hold_is_refused(tones, value):
    packets = Packets.of([0], np.full((1, tones, 1, 1, 2), value), [[-50]], np.arange(tones))
    with pytest.raises(MismatchError, match=r"Use \.npz"):
        encode(packets)
