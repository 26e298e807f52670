"""The config line is from the fixtures of samuel/rfexplorer. The rest follows the protocol."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.capture.analyzers.rfexplorer import wire
from tests.core.capture.helpers import pieces

CONFIG = b"#C2-F:2400000,0855854,0000,-120,0112,1,000,0015000,2700000,0600000,00510,0000,000\r\n"
LEVELS = b"#$\r\n$S\x70\xc8" * 14
SWEEP = b"$S\x70" + LEVELS + b"\r\n"
SKIPPED = [
    b"$D" + SWEEP.ljust(1024, b"#") + b"\r\n",
    b"$q\x03abc\r\n",
    b"$Q\x02\x01" + b"$" * 258 + b"\r\n",
    b"$R\x02\x00\r\n\r\n",
    b"$P\x20" + b"\xff" * 32 + b"\r\n",
    b"$Cc\x02\xff\xff\r\n",
    b"$Cb\x00" + b"\xff" * 22 + b"\r\n",
    b"$Z" + b"\xff" * 101 + b"\r\n",
    b"$S\x70\xc8\r\n\xff\xfe\xff\xfe\x00",
    b"$S\x70" + LEVELS[:111] + b"\xff\xfe\xff\xfe\x00",
    b"#Sn0123456789ABCDEF\r\n#QA:1\r\n#ACK\r\nRF Explorer 01.16 18-Dec-18 02.01.01\r\n",
]
CUTS = st.lists(st.integers(0, 10_000))
JUNK = st.lists(
    st.binary(max_size=40)
    | st.sampled_from([b"$", b"#", b"(", b"$S\x70", b"$z\xff\xff", b"$Q\xff\xff", b"$D", b"\r\n"])
).map(b"".join)


def parse(*chunks):
    parser = wire.FrameParser()
    return [frame for chunk in chunks for frame in parser.feed(chunk)], parser.rejects


def test_commands_are_bytes_with_their_own_length():
    assert wire.REPORT == b"\x23\x04\x43\x30"
    assert wire.NORMAL_CALCULATOR == b"#\x05C+\x00"
    assert wire.set_range(2400e6, 2485e6) == b"#\x20C2-F:2400000,2485000,-010,-120"
    assert wire.set_points(4096) == b"#\x05CJ\xff"
    assert wire.set_points(450) == b"#\x06Cj\x01\xc2"
    assert wire.choose_board(expansion=True) == b"#\x05CM\x01"


def test_lines():
    frames, _ = parse(
        b"#C2-M:005,255,01.16\r\n" + CONFIG + b"#C+\x04\r\n#C+0\r\n#a2\r\nDSP:2\r\n#CAL:10\r\n",
        b"\x00\xff(C) Ariel Rocholl 2010-2014\r\n",
    )
    assert frames == [
        wire.UnitInfo(True, 5, 255, "01.16"),
        wire.Config(2400 * 10**6, 855854, 112, True, 0, 15e6, 2700e6, 600e6, 510, 0, 0),
        wire.Calculator(4),
        wire.Calculator(0),
        wire.InputStage("LNA", -25),
        wire.Dsp("fast"),
        wire.Calibration(main=True, expansion=False),
        wire.Rebooted(),
    ]


def test_old_firmware_leaves_out_the_last_fields():
    (config,), _ = parse(b"#C2-F:2400000,0758928,-010,-120,0112,0,000,2350000,2550000,0085000\r\n")
    assert (config.resolution_khz, config.offset_db, config.calculator) == (None, 0, None)


@pytest.mark.parametrize(
    ("points", "header"),
    [(240, b"$S\xf0"), (512, b"$s\x20"), (4096, b"$s\0"), (450, b"$z\x01\xc2")],
)
def test_each_kind_of_sweep_header(points, header):
    config = CONFIG.replace(b",0112,", b",%04d," % points)
    (_, sweep), _ = parse(config, header + b"\x00\x01" + b"\xff" * (points - 2) + b"\r\n")
    assert sweep.power_dbm(offset_db=10)[[0, 1, points - 1]].tolist() == [10, 9.5, -117.5]


@given(st.lists(st.sampled_from(SKIPPED)), CUTS)
def test_other_frames_are_skipped_however_the_stream_is_split(others, cuts):
    stream = SWEEP[40:] + SWEEP + CONFIG + b"".join(other + SWEEP for other in others)
    frames, rejects = parse(*pieces(stream, cuts))
    assert frames[1:] == [wire.Sweep(LEVELS)] * len(others)
    assert rejects == 0


@given(JUNK, CUTS)
def test_it_resynchronises_after_any_junk(junk, cuts):
    sweep = b"$S\x70" + b"\xc8" * 112 + b"\r\n"
    stream = CONFIG + b"\xfe" + junk + sweep * 50
    frames, rejects = parse(*pieces(stream, cuts))
    assert frames[-10:] == [wire.Sweep(b"\xc8" * 112)] * 10
    assert rejects >= 1
    assert (frames, rejects) == parse(stream)


@pytest.mark.parametrize("claim", [b"$z\xff\xff", b"$Q\xff\xff", b"$S\x71", b"#" + b"x" * 10**6])
def test_an_absurd_length_holds_nothing_up(claim):
    frames, rejects = parse(CONFIG, claim, SWEEP)
    assert (frames[1:], rejects) == ([wire.Sweep(LEVELS)], 1)


@given(st.integers(0, 111), CUTS)
def test_a_report_after_a_stalled_sweep_is_never_taken_for_its_levels(sent, cuts):
    stream = CONFIG + b"$S\x70" + b"\xc8" * sent + CONFIG + SWEEP
    frames, _ = parse(*pieces(stream, cuts))
    assert frames[1:] == [frames[0], wire.Sweep(LEVELS)]


@given(st.lists(JUNK, max_size=5))
def test_memory_is_bounded(chunks):
    parser = wire.FrameParser()
    for chunk in [CONFIG, *chunks * 20]:
        parser.feed(chunk)
        assert len(parser._buffer) <= wire.MAX_OTHER_FRAME_BYTES
