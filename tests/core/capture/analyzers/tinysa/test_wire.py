"""The bytes follow the firmware source. None was recorded from a real unit."""

from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.capture.analyzers.tinysa import wire
from tests.core.capture.helpers import pieces

POINTS = b"x\r\nx}{xxxxchx> x\xe0\xff"
SCAN = b"scanraw 1 2 6\r\n{" + POINTS + b"}ch> "
CUTS = st.lists(st.integers(0, 10_000))
JUNK = st.lists(st.binary(max_size=40) | st.sampled_from([b"\r\n{", b"x", b"}", b"ch> "])).map(
    b"".join
)


def parse(*chunks):
    parser = wire.ShellParser()
    return [frame for chunk in chunks for frame in parser.feed(chunk)], parser.rejects


def test_levels_are_signed_and_low_byte_first():
    (scan, _), _ = parse(SCAN)
    assert scan.power_dbm(174)[[0, -1]].tolist() == [-93.59375, -175.0]


def test_the_stop_is_never_measured():
    assert wire.scan_frequency_hz(3 * 10**9, 3 * 10**9 + 14, 4).tolist() == [
        3e9 + step for step in (0, 3, 6, 9)
    ]


@given(CUTS)
def test_levels_may_hold_any_byte_however_the_stream_is_split(cuts):
    stream = b"zero\r\nusage: zero {level}\r\n174dBm\r\nch> " + SCAN
    assert parse(*pieces(stream, cuts)) == (
        [wire.Reply(("zero", "usage: zero {level}", "174dBm")), wire.Scan(POINTS), wire.Reply(())],
        0,
    )


def test_a_lost_byte_is_a_reject():
    frames, rejects = parse(b"\r\n{x\x01\x02x\x03x\x05\x06x\x07\x08}ch> ")
    assert rejects == 1
    assert not any(isinstance(frame, wire.Scan) for frame in frames)


@given(JUNK, CUTS)
def test_it_resynchronises_after_any_junk(junk, cuts):
    stream = junk + SCAN * 2
    frames, rejects = parse(*pieces(stream, cuts))
    assert frames[-2:] == [wire.Scan(POINTS), wire.Reply(())]
    assert (frames, rejects) == parse(stream)


def test_memory_is_bounded():
    parser = wire.ShellParser()
    for chunk in [b"a" * 10**6, b"\r\n{", *[b"x" * 30_000] * 30]:
        assert not parser.feed(chunk)
        assert len(parser._buffer) <= 3 * wire.MAX_SCAN_POINTS
    assert parser.rejects == 1
