from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.capture.analyzers.driver import WrongDriverError
from sightwalk.core.capture.analyzers.rfexplorer.driver import RfExplorerDriver
from sightwalk.core.capture.setup import BANDS, SweepSettings
from sightwalk.core.errors import InstrumentError, InterruptedStreamError
from tests.core.capture.analyzers.transcripts import converse

ASK = b"#\x04C0"
NORMAL = b"#\x05C+\x00"
NO_DUMPS = b"#\x04D0"
SET_BAND = b"#\x20C2-F:2400000,2485000,-010,-120"
COMBO = b"#C2-M:006,005,01.34\r\n"
AT_5_GHZ = b"#C2-F:5200000,0892857,0000,-120,0112,0,000,4850000,6100000,0600000,00600,0000,000\r\n"
AT_1_GHZ = b"#C2-F:1000000,0892857,0000,-120,0112,1,000,0015000,2700000,0600000,00600,0000,004\r\n"
HOLDING = b"#C2-F:2400000,0758928,0000,-120,0112,1,000,0015000,2700000,0600000,00600,-010,004\r\n"
RIGHT = b"#C2-F:2400000,0758928,0000,-120,0112,1,000,0015000,2700000,0600000,00600,-010,000\r\n"
SWEEP = b"$S\x70" + b"\xc8" * 111 + b"\x51\r\n"
SETTLING = [(0, b"", ASK), (0.1, COMBO + RIGHT, NO_DUMPS), (0.3, SWEEP, b""), (0.5, SWEEP, b"")]


def test_a_6g_combo_is_moved_to_its_other_board_and_out_of_max_hold():
    driver = RfExplorerDriver(BANDS["2.4 GHz"])
    (sweep,) = converse(
        driver,
        [
            (0.0, b"", ASK),
            (0.1, SWEEP[50:] + SWEEP, b""),
            (0.2, COMBO + AT_5_GHZ, b"#\x05CM\x01"),
            (0.3, SWEEP, b""),
            (0.4, AT_1_GHZ, SET_BAND),
            (0.5, SWEEP + b"$S\x70\xc8\xff\xfe\xff\xfe\x00", b""),
            (0.6, HOLDING + SWEEP, NORMAL),
            (0.8, SWEEP, b""),
            (1.2, SWEEP, b""),
            (1.4, b"", ASK),
            (1.45, COMBO + RIGHT, NO_DUMPS),
            (1.5, SWEEP, b""),
        ],
    )
    assert sweep.time_s.tolist() == [1.5]
    assert sweep.frequency_hz[[0, -1]].tolist() == [2400e6, 2400e6 + 111 * 758_928]
    assert sweep.power_dbm[0, -2:].tolist() == [-110, -50.5]
    assert (driver.instrument, driver.rejects) == ("RF Explorer WSUB3G", 0)


def test_a_plus_model_gets_its_points_first_and_its_attenuator_added_back():
    config = b"#C2-F:%b,-010,-120,%b,0,000,0240000,4000000,0960000,00300,0000,000\r\n"
    (sweep,) = converse(
        RfExplorerDriver(SweepSettings(2400e6, 2485e6, points=160)),
        [
            (0.0, b"", ASK),
            (0.1, b"#C2-M:013,255,03.20\r\n#CAL:10\r\n#a1\r\n", b""),
            (0.2, config % (b"2400000,0758928", b"0112"), b"#\x05CJ\x09"),
            (0.3, config % (b"0240000,0100000", b"0160"), b""),  # still busy with the points
            (0.9, b"", SET_BAND),
            (1.0, config % (b"2400000,0534591", b"0160"), NO_DUMPS),
            (1.5, b"$S\xa0" + b"\xc8" * 160 + b"\r\n", b""),
        ],
    )
    assert sweep.power_dbm[0, 0] == -70


def test_a_classic_board_leaves_wifi_mode_and_gets_the_span_that_fits():
    config = b"#C2-F:%b,0000,-120,%b,2350000,2550000,0085000,00600\r\n"
    identity = b"#C2-M:004,255,01.11\r\n"
    fitted = config % (b"2407500,0758928", b"0112,0,000")
    sweeps = converse(
        RfExplorerDriver(SweepSettings(2400e6, 2500e6, points=450)),
        [
            (0.0, b"", ASK),
            (0.1, identity + config % (b"2402000,5000000", b"0013,0,002"), b"#\x05CW0"),
            (0.2, config % (b"2350000,0100000", b"0112,0,000"), b""),
            (0.8, b"", b"#\x20C2-F:2407500,2492500,-010,-120"),
            (0.9, fitted, NORMAL),  # this firmware does not say whether it is in max hold
            (1.0, SWEEP, b""),
            (1.6, b"", ASK),
            (1.7, identity + fitted + SWEEP, NO_DUMPS),
        ],
    )
    assert len(sweeps) == 1


def test_changes_on_the_keypad_are_put_back_and_never_recorded():
    sweeps = converse(
        RfExplorerDriver(None),
        [
            *SETTLING,
            (0.6, HOLDING + SWEEP, NORMAL),
            (0.7, b"#C+\x00\r\n" + SWEEP, b""),
            (0.8, AT_1_GHZ.replace(b"004\r", b"000\r") + SWEEP, SET_BAND),
            (0.9, RIGHT + SWEEP, b""),
        ],
    )
    assert [sweep.time_s[0] for sweep in sweeps] == [0.3, 0.5, 0.7, 0.9]


def test_max_hold_is_put_right_however_often_it_is_chosen():
    again = [(0.6, HOLDING, NORMAL), (0.6, RIGHT, b"")]
    converse(RfExplorerDriver(None), SETTLING + again * 5)


def test_silence_is_noticed_within_two_seconds_and_then_given_up_on():
    driver = RfExplorerDriver(None)
    converse(driver, [*SETTLING, (1.9, b"", b""), (2.1, b"", ASK)])
    assert "stopped sweeping" in driver.alarm
    converse(driver, [(4.2, b"", ASK)])
    with pytest.raises(InterruptedStreamError, match="stopped answering"):
        driver.step(b"", 6.3)


def test_a_slow_sweep_is_not_silence():
    driver = RfExplorerDriver(None)
    converse(driver, SETTLING[:2])
    for tenth in range(2, 100):
        driver.step(b"" if tenth % 16 else SWEEP, tenth / 10)
        assert not driver.alarm


def test_a_sweep_that_has_become_slow_is_silence_only_once():
    driver = RfExplorerDriver(None)
    converse(driver, SETTLING)
    converse(driver, [(2.1, b"", ASK), (2.4, SWEEP + COMBO + RIGHT, b"")])
    for tenth in range(25, 100):
        assert not driver.step(b"" if tenth % 24 else SWEEP, tenth / 10)
        assert tenth < 48 or not driver.alarm


def test_a_unit_that_answers_and_does_not_sweep_is_left_ever_longer_to_finish_one():
    driver = RfExplorerDriver(None)
    converse(driver, SETTLING)
    asked_at = []
    for tenth in range(6, 800):
        if driver.step(b"", tenth / 10):
            asked_at.append(tenth / 10)
            driver.step(COMBO + RIGHT, tenth / 10)
    assert np.diff(asked_at) == pytest.approx([5, 10, 20, 40], abs=0.11)
    assert "Leave any menu" in driver.alarm


@pytest.mark.parametrize(
    ("models", "level_dbm"),
    [(b"011,255", -40), (b"005,255", -40), (b"012,255", -40), (b"014,255", -10)],
)
def test_an_attenuator_is_added_as_the_maker_adds_it_though_it_is_reported_last(models, level_dbm):
    driver = RfExplorerDriver(None)
    report = b"#CAL:10\r\n#C2-M:%b,03.39\r\n" % models + RIGHT.replace(b",1,000,", b",0,000,")
    transcript = [
        (0.0, b"", ASK),
        (0.1, report.replace(b"-010,000", b"0000,000"), NO_DUMPS),
        (0.2, b"#a1\r\n$S\x70" + b"\x50" * 112 + b"\r\n", b""),
    ]
    (sweep,) = converse(driver, transcript)
    assert sweep.power_dbm[0, 0] == level_dbm == driver.details["offset_db"] - 40


@pytest.mark.parametrize(
    ("answers", "error", "words"),
    [
        ([b"#C3-M:060,255,01.15\r\n"], InstrumentError, "signal generator"),
        ([b"#C2-M:006,255,01.34\r\n" + AT_5_GHZ], InstrumentError, "does not reach 2,442 MHz"),
        ([COMBO + RIGHT.replace(b",1,000,", b",1,006,")], InstrumentError, "keypad"),
        ([COMBO + HOLDING] * 4, InstrumentError, "will not leave max hold"),
        ([COMBO + RIGHT, b"(C) Ariel Rocholl 2010\r\n"], InterruptedStreamError, "restarted"),
        ([b"#CAL:11\r\n" + COMBO + RIGHT, b"#a7\r\n"], InstrumentError, "input to Direct"),
        ([b"#C0"], WrongDriverError, "echoes"),
    ],
)
def test_refusals(answers, error, words):
    driver = RfExplorerDriver(BANDS["2.4 GHz"])
    for answer in [b"", *answers[:-1]]:
        driver.step(answer, 0.0)
    with pytest.raises(error, match=words):
        driver.step(answers[-1], 0.0)


FIELDS = st.lists(st.sampled_from([0, 1, 2, 112, -5, 15000, 2400000, 99999999]), min_size=10)


@given(
    st.none() | st.sampled_from(list(BANDS.values())),
    st.lists(
        st.sampled_from([COMBO, RIGHT, HOLDING, AT_5_GHZ, SWEEP, b"", b"#C+0\r\n"])
        | st.binary()
        | FIELDS.map(lambda fields: b"#C2-F:%b\r\n" % b",".join(b"%d" % f for f in fields))
    ),
)
def test_whatever_comes_the_worst_is_a_refusal(settings, chunks):
    driver = RfExplorerDriver(settings)
    with suppress(InstrumentError):
        for tenth, chunk in enumerate([COMBO, *chunks]):
            assert len(driver.step(chunk, tenth / 10)) <= 64
    assert all(sweep.power_dbm.shape == (1, len(sweep.frequency_hz)) for sweep in driver.take())
