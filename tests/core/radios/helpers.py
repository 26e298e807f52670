"""What every binary radio's parser must do, whatever its format."""

import random
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.files import read_file
from sightwalk.core.measurements import Packets
from tests.core.capture.helpers import pieces

SEEDS = st.integers(0, 2**32 - 1)
CUTS = st.lists(st.integers(0, 10**6), max_size=12)


def read(content):
    """Give the walk of such a file, and all its packets. Each test has its own home."""
    (path := Path.home() / "file.dat").write_bytes(content)
    walk = read_file(path)
    return walk, walk.packets[:]


def live(radio, chunks, *, as_datagrams=False):
    """Give the packets of a connection that brings these, and its rejects."""
    decoder = radio.network_decoder()
    deframer, blocks = decoder.deframer(), []
    for at, chunk in enumerate(chunks):
        records = deframer.datagram(chunk) if as_datagrams else deframer.feed(chunk)
        if records:
            blocks.append(
                decoder.decode([(each, at / 100, False) for each in records], flush=False)
            )
    blocks.append(decoder.decode([], flush=True))
    return Packets.join([block for block in blocks if len(block)]), deframer.rejects


def values(packets):
    """Give each packet's CSI at its own shape."""
    shapes = packets.shape.tolist()
    return [iq[:t, :r, :s].tolist() for iq, (t, r, s) in zip(packets.iq, shapes, strict=True)]


def assert_alike(one, other):
    assert np.array_equal(one.iq, other.iq)
    assert np.array_equal(one.shape, other.shape)
    assert np.array_equal(one.rssi_dbm, other.rssi_dbm, equal_nan=True)
    assert np.array_equal(one.measured, other.measured)
    for field in ("transmitter", "sequence", "channel_mhz"):
        assert np.array_equal(one.header[field], other.header[field]), field


def assert_split_anywhere(radio, content, cuts):
    packets, rejects = live(radio, pieces(content, cuts))
    assert_alike(packets, read(content)[1])
    assert rejects == 0


def assert_damage_costs_only_its_record(opening, records, planted, seed):
    """Cut one record short, put junk before another, and end inside the last."""
    chance, harmed = random.Random(seed), list(records)
    cut, after_junk = chance.sample(range(1, len(records) - 1), 2)
    harmed[cut] = records[cut][: chance.randrange(1, len(records[cut]) - 8)]
    if after_junk != cut + 1:  # junk there would fill the cut record, and there is no checksum
        harmed[after_junk] = chance.randbytes(chance.randrange(1, 3000)) + records[after_junk]
    harmed[-1] = records[-1][:-8]
    if len(records[cut]) in accumulate(map(len, harmed[cut:])):  # later ones would fill it exactly
        harmed[cut] += b"\xff"
    walk, packets = read(opening + b"".join(harmed))
    assert values(packets) == [each for row, each in enumerate(planted[:-1]) if row != cut]
    assert walk.info.warnings


def assert_mutation_is_survived(radio, content, seed):
    """Whatever is done to the bytes, the result is a sound walk or a refusal."""
    chance, data = random.Random(seed), bytearray(content)
    for _ in range(chance.choice([1, 3, 30])):
        at = chance.randrange(min(len(data), chance.choice([100, 10**6])))
        size = chance.choice([1, 1, 2, 4, 40])
        filler = chance.choice(
            [chance.randbytes(size), bytes(size), b"\xff" * size, b"\x11" * size]
        )
        data[at : at + chance.choice([0, size, size, size, 2 * size])] = filler
    data = bytes(data[: chance.choice([None, chance.randrange(1, len(data))])])
    with suppress(FormatError):
        walk, packets = read(data)
        assert np.isfinite(walk.duration_s)
        assert (np.diff(packets.time_s) >= 0).all()
        assert values(walk.packets[1::2]) == values(packets)[1::2]
    assert len(radio.without_payloads(data)) == len(data)
    if radio.network_decoder():
        chunks = pieces(data, [chance.randrange(10**6) for _ in range(5)])
        for as_datagrams in (False, True):
            assert (np.diff(live(radio, chunks, as_datagrams=as_datagrams)[0].time_s) >= 0).all()
