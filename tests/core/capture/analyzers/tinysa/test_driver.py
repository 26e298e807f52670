from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.capture.analyzers.driver import WrongDriverError
from sightwalk.core.capture.analyzers.tinysa.driver import TinySaDriver
from sightwalk.core.capture.setup import SweepSettings
from sightwalk.core.errors import InstrumentError, InterruptedStreamError
from tests.core.capture.analyzers.transcripts import converse

SETTINGS = SweepSettings(2400e6, 2401e6, points=3, resolution_khz=300)
SCAN = b"scanraw 2400000000 2401000000 3\r"
POINTS = b"{x\r\nx}\x07x\x00\x0c"
WAKE = [
    (0, b"", b"\rabort\r"),
    (0, b"\r\ntinySA Shell\r\nch> ", b"version\r"),
    (0, b"\r\nch> abort\r\nabort?\r\nch> ", b""),
]
SETTING = [
    (0, b"mode low input\r\nch> ", b"ultra on\r"),
    (0, b"ultra on\r\nch> ", b"pause\r"),
    (0, b"pause\r\nch> ", b"spur off\r"),
    (0, b"spur off\r\nch> ", b"lna off\r"),
    (0, b"lna off\r\nch> ", b"attenuate 0\r"),
    (0, b"attenuate 0\r\nch> ", b"repeat 1\r"),
    (0, b"repeat 1\r\nch> ", b"sweep normal\r"),
    (0, b"sweep normal\r\nch> ", b"rbw 300\r"),
    (0, b"rbw 300\r\nch> ", b"ext_gain 0\r"),
    (0, b"ext_gain 0\r\nch> ", b"agc auto\r"),
    (0, b"agc auto\r\nagc?\r\nch> ", b"lna2 auto\r"),
    (0, b"lna2 auto\r\nch> ", b"correction on\r"),
    (0, b"correction on\r\ncorrection on\r\nch> ", b"zero\r"),
    (0, b"zero\r\nusage: zero {level}\r\n170dBm\r\nch> ", SCAN),
]
SETTLING = [
    *WAKE,
    (0, b"version\r\ntinySA4_v1.4-143-g864bb27\r\nHW Version:V0.4.5.1\r\nch> ", b"info\r"),
    (0, b"info\r\ntinySA ULTRA+ ZS407\r\nKernel: 4.0.0\r\nch> ", b"leveloffset\r"),
    (0, b"leveloffset\r\nleveloffset ultra -1.5\r\nch> ", b"correction low\r"),
    (0, b"correction low\r\ncorrection low 0 10000 12.2\r\nch> ", b"correction ultra\r"),
    (0, b"correction ultra\r\nindex frequency value\r\nch> ", b"correction harm\r"),
    (0, b"correction harm\r\nusage: correction low|lna\r\nch> ", b"abort on\r"),
    (0, b"abort on\r\nabort?\r\nch> ", b"mode low input\r"),
    *SETTING,
    (0.1, SCAN + b"\n" + POINTS[:5], b""),
    (0.2, POINTS[5:] + b"}ch> ", SCAN),
]


def settled():
    driver = TinySaDriver(SETTINGS)
    converse(driver, SETTLING)
    return driver


def test_an_ultra_is_set_and_read_with_its_own_zero():
    driver = TinySaDriver(SETTINGS)
    (sweep,) = converse(driver, SETTLING)
    assert sweep.frequency_hz.tolist() == [2400e6, 2400333333, 2400666666]
    assert sweep.power_dbm.tolist() == [[-89.59375, -110.09375, -74.0]]
    assert driver.instrument == "tinySA ULTRA+ ZS407"
    assert driver.details["resolution_khz"] == 300
    assert driver.details["corrections_mhz_db"] == {"low": [[0.01, 12.2]]}
    assert driver.details["resets"][-3:] == ["ext_gain 0", "lna2 auto", "correction on"]


@pytest.mark.parametrize("spoilt", [POINTS[:4] + b"}", POINTS[:5] + POINTS[6:] + b"x}"])
def test_a_cut_or_broken_scan_is_dropped_and_the_unit_set_again(spoilt):
    driver = settled()
    transcript = [
        (1.0, SCAN + b"\n" + spoilt, b""),
        (1.4, b"", b"\rabort\r"),
        (1.45, b"\r\nch> ", b""),
        (1.5, b"", b"mode low input\r"),
        *((1.5, received, sent) for _, received, sent in SETTING),
        (1.6, SCAN + b"\n" + POINTS + b"}ch> ", SCAN),
    ]
    assert [sweep.time_s[0] for sweep in converse(driver, transcript)] == [1.6]
    assert driver.rejects == 1


def test_scans_that_another_program_left_repeating_are_not_recorded():
    streaming = (0, (POINTS + b"}") * 3, b"")
    sweeps = converse(TinySaDriver(SETTINGS), [SETTLING[0], streaming, *SETTLING[1:]])
    assert len(sweeps) == 1


def test_silence_is_timed_between_bytes_and_not_over_the_sweep():
    driver = settled()
    driver.step(SCAN + b"\n", 0.3)
    for second, byte in enumerate(POINTS, start=1):
        converse(driver, [(second - 0.1, b"", b""), (second, bytes([byte]), b"")])
        assert not driver.alarm
    driver.step(b"", second + 1.9)
    assert "stopped sweeping" in driver.alarm
    converse(driver, [(second + 3, b"", b"\rabort\r"), (second + 4, b"", b"\rabort\r")])
    with pytest.raises(InterruptedStreamError, match="stopped answering"):
        driver.step(b"", second + 10)


@pytest.mark.parametrize(
    ("before", "answer", "error", "words"),
    [
        (WAKE, b"version\r\ntinySA_v1.4-104\r\nch> ", InstrumentError, "Basic stops at 960"),
        (WAKE, b"version\r\n1.2.14\r\nch> ", WrongDriverError, "not a tinySA"),
        (SETTLING[:11], b"ultra on\r\nultra?\r\nch> ", InstrumentError, "refuses 'ultra on'"),
        (SETTLING, SCAN + b"\nscan point count is invalid\r\nch> ", InstrumentError, "invalid"),
        (SETTLING, b"\r\ntinySA Shell\r\nch> ", InterruptedStreamError, "restarted"),
    ],
)
def test_refusals(before, answer, error, words):
    driver = TinySaDriver(SETTINGS)
    converse(driver, before)
    with pytest.raises(error, match=words):
        driver.step(answer, 0.3)


def test_a_port_that_chatters_and_never_answers_is_given_up_on():
    driver = TinySaDriver(SETTINGS)
    converse(driver, SETTLING[:4])
    with pytest.raises(InterruptedStreamError):
        list(map(driver.step, [b"noise"] * 45, np.arange(45) / 10))


@given(
    st.integers(0, len(SETTLING)),
    st.lists(st.binary() | st.sampled_from([b"ch> ", *(received for _, received, _ in SETTLING)])),
)
def test_whatever_comes_the_worst_is_a_refusal(settled_steps, chunks):
    driver = TinySaDriver(SETTINGS)
    converse(driver, SETTLING[:settled_steps])
    with suppress(InstrumentError):
        for tenth, chunk in enumerate(chunks):
            assert len(driver.step(chunk, tenth / 10)) <= 47
    assert all(sweep.power_dbm.shape == (1, 3) for sweep in driver.take())
