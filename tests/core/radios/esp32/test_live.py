import hashlib
import json
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import serial
from serial.tools.list_ports_common import ListPortInfo

from sightwalk.core.capture.diagnostics import discovery
from sightwalk.core.capture.diagnostics.doctor import examine
from sightwalk.core.capture.diagnostics.preflight import check_radio
from sightwalk.core.capture.health import Health, StreamHealth, StreamState
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Packets
from sightwalk.core.radios.esp32.checks import check_line
from sightwalk.core.radios.esp32.live import BAUDS, BaudSearch
from sightwalk.core.simulate.card import TRANSMITTER
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.standins.esp32 import Esp32Board
from sightwalk.core.system.devices import open_to_listen
from sightwalk.core.system.terminals import Pty
from sightwalk.core.walks.opening import open_walk
from tests.core.radios.esp32.printed import line, lines

slow = pytest.mark.slow


@cache
def board_walk(seconds=5, rate_hz=100):
    walk = simulate_walk(seconds, seed=1, rate_hz=rate_hz)
    return replace(walk, packets=Esp32Board.with_quirks(walk.packets[:], seed=0))


@pytest.fixture
def wire(tmp_path):
    with closing(Pty(tmp_path / "port")) as pty:
        yield pty


def send(recorder, wire, text):
    rest = bytearray(text)

    def sent():
        while rest and (written := wire.write(rest)):
            del rest[:written]
        return not rest

    recorder.until(sent)


def search(board_baud, *, silent_s=0.0, boot_text=False):
    """Give the rate found, and how long after the board's first line, on an injected clock."""
    noise, found = random.Random(0), BaudSearch(BAUDS, 0.0)
    for at in np.arange(0, 60, 0.03):
        data = noise.randbytes(200) if boot_text and at < 0.1 else b""
        if at >= silent_s:
            data = line() if found.baud == board_baud else noise.randbytes(300)
        found.hear(data, at)
        if found.found or found.hopeless:
            return found.found and found.baud, at - silent_s
    raise AssertionError("it neither found a rate nor gave up")


@pytest.mark.parametrize("baud", BAUDS)
@pytest.mark.parametrize("silent_s", [0, 1, 3.1, 20])
def test_every_usual_rate_is_found_whenever_the_lines_begin(baud, silent_s):
    found, seconds = search(baud, silent_s=silent_s, boot_text=True)
    assert found == baud
    assert seconds < 4


def test_garbled_boot_text_does_not_leave_the_likeliest_rate():
    assert search(921_600, silent_s=2, boot_text=True) == (921_600, pytest.approx(0, abs=0.03))


def test_an_unusual_rate_is_given_up_on():
    assert search(74_880)[0] is False


def test_rts_is_released_before_dtr(wire, tmp_path, monkeypatch):
    """A pseudo-terminal has no such lines, so only the calls that set them are stood in for."""
    states = []
    for name in ("_update_rts_state", "_update_dtr_state"):
        monkeypatch.setattr(serial.Serial, name, lambda port: states.append((port.rts, port.dtr)))
    open_to_listen(str(tmp_path / "port"), 921_600).close()
    assert list(dict.fromkeys(states)) == [(True, True), (False, True), (False, False)]


@slow
@pytest.mark.parametrize("name", ["serial_noise.txt", "tool_mixed.csv"])
def test_a_real_files_own_bytes_are_recorded_exactly(recorder, wire, data, tmp_path, name):
    expected = json.loads((data / "radios/expected.json").read_text())["files"][f"esp32/{name}"]
    recorder.connect(Setup(f"esp32:{tmp_path}/port"))
    recorder.wait_until_open()
    recorder.begin(tmp_path / "walk.h5")
    send(recorder, wire, (data / "radios/esp32" / name).read_bytes())
    recorder.until(lambda: recorder.health().csi.received == expected["records"])
    assert recorder.health().csi.rejects == expected["damaged_records"]
    walk = recorder.end()
    packets = walk.packets[:]
    stored = b"".join(
        iq[:n].tobytes() for iq, n in zip(packets.iq, packets.shape[:, 0], strict=True)
    )
    assert hashlib.sha256(stored).hexdigest() == expected["sha256"]
    assert (walk.info.radio, walk.info.instruments["csi"]["baud"]) == ("esp32", 921_600)
    assert wire.read() == b""


@slow
def test_a_reset_is_a_gap_of_the_device_and_not_a_measurement(recorder, tmp_path):
    with Esp32Board(board_walk(), loop=True, baud=2_000_000) as board:
        recorder.connect(Setup(board.source))
        recorder.until_more("csi", 20)
        assert not any(health.csi.state.alarming for health in recorder.seen(Health))
        recorder.begin(tmp_path / "walk.h5")
        recorder.until_more("csi", 20)
        board.reboot()
        recorder.until_more("csi", 60)
        walk = recorder.end()
    (gap,) = walk.gaps
    times = walk.packets.times()
    longest = np.diff(times).argmax()
    assert gap.cause == StreamState.GONE
    assert (gap.start_s, gap.end_s) == pytest.approx(times[longest : longest + 2])
    assert walk.info.instruments["csi"]["baud"] == 2_000_000
    assert board.received == b""


@slow
@pytest.mark.parametrize(
    ("baud", "text", "said"),
    [
        ("", line([3] * 106, "c5"), "CSI_FORCE_LLTF"),
        ("", b"I (702) csi_send: wifi_channel: 11\r\n", "has the sender"),
        ("@115200", bytes(range(128, 256)), "Leave out @115200"),
    ],
    ids=["12-bit", "sender", "wrong rate"],
)
def test_a_board_that_cannot_be_read_says_why_until_it_can(
    recorder, wire, tmp_path, baud, text, said
):
    recorder.connect(Setup(f"esp32:{tmp_path}/port{baud}"))
    recorder.until(lambda: wire.write(text) and recorder.latest.csi.state is StreamState.FAILED)
    assert said in recorder.latest.csi.message
    send(recorder, wire, b"".join(lines(3)))
    recorder.until_state("csi")


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("esp32:", "Give the ESP32's port"),
        ("esp32:x@fast", "no baud rate"),
        ("esp32:x", "not exist"),
    ],
)
def test_a_mistyped_source_is_refused(sightwalk, tmp_path, source, said):
    assert said in sightwalk("record", "--csi", source, "-o", tmp_path / "walk.h5").refusal


@slow
@pytest.mark.parametrize(("make", "baud"), [("", None), ("rfexplorer:", 921_600)])
def test_a_board_chosen_as_the_analyzer_is_heard_and_never_written_to(recorder, make, baud):
    with Esp32Board(board_walk(), loop=True, baud=baud) as board:
        recorder.connect(Setup(analyzer=f"{make}{board.path}"))
        recorder.until_state("spectrum", StreamState.FAILED)
    assert f"has an ESP32, not an analyzer. Choose it as the radio, with {board.source}" in (
        recorder.latest.spectrum.message
    )
    assert board.received == b""


@slow
@pytest.mark.parametrize("chosen", [False, True])
def test_doctor_waits_for_a_board_that_boots_in_silence(wire, tmp_path, monkeypatch, chosen):
    port = ListPortInfo(str(tmp_path / "port"))
    port.vid, port.pid = 0x10C4, 0xEA60
    monkeypatch.setattr(discovery, "comports", lambda: [port])
    with ThreadPoolExecutor() as pool:
        if chosen:
            asked = pool.submit(examine, Setup(analyzer=port.device), 0.1, None, print)
        else:
            asked = pool.submit(discovery.discover, listening=True)
        wait([asked], timeout=1.5)
        received = b""
        while wait([asked], timeout=0.05).not_done:
            received += wire.read()
            wire.write(line())
    assert received + wire.read() == b""
    if chosen:
        assert "has an ESP32, not an analyzer" in asked.result().checks[0].fix
    else:
        assert [(found.stream, found.heard) for found in asked.result()] == [("csi", True)]


def checks_of(rate_hz, sent_hz, line_bytes=1300, baud=921_600, counted=True):
    packets = board_walk().packets[:300]
    header = packets.header.copy()
    numbers = np.floor(np.arange(301) * sent_hz / rate_hz)
    header["lost"], header["clock_us"] = (
        (np.diff(numbers) - 1) * counted,
        numbers[1:] / sent_hz * 1e6,
    )
    packets = replace(packets, header=header)
    details = {"baud": baud, "line_bytes": line_bytes}
    health = StreamHealth(StreamState.LIVE, "", "ESP32", details, rate_hz, 300, radio="esp32")
    checks = check_radio(packets, replace(health, transmitter=TRANSMITTER), None)
    return {check.name: f"{check.finding} {check.fix}" for check in checks if not check.passed}


def test_preflight_names_the_baud_rate_and_the_cure():
    assert checks_of(70.8, 100) == {
        "Packet rate": "71 packets/s, 29% lost. See Serial line, below.",
        "Serial line": "The baud rate is losing packets, not the air: 921,600 carries 71/s, and "
        "100 or more are sent. Set CONFIG_ESP_CONSOLE_UART_BAUDRATE to 2000000 on the receiver, or "
        "CONFIG_SEND_FREQUENCY to 60 on the sender, and flash it again.",
    }


@pytest.mark.parametrize(
    ("link", "blamed"),
    [
        (
            (70.8, 100, 1300, 921_600, False),
            True,
        ),  # the firmware counts lines, so only the full line shows
        ((50, 100), True),
        ((24, 100, 470, 115_200), True),
        ((100, 100, 900), False),
        ((70, 100, 860), False),
        ((20, 100), False),
        ((100, 100), False),
    ],
)
def test_preflight_tells_the_line_from_the_air(link, blamed):
    assert ("Serial line" in checks_of(*link)) == blamed


def test_a_real_recording_of_the_default_firmware_shows_a_full_line(data):
    packets = open_walk(path := data / "radios/esp32/recv_ht40.csv").packets[:]
    details = {"baud": 921_600, "line_bytes": path.stat().st_size / len(packets)}
    (check,) = check_line(packets, details)
    assert check.finding.endswith("921,600 carries 71/s, and is full.")


@slow
def test_doctor_finds_a_slow_line_and_saves_no_address(sightwalk, tmp_path):
    with Esp32Board(board_walk(), loop=True, baud=115_200) as board:
        words = "--csi", board.source, "--seconds", 3, "--save", tmp_path / "report.zip"
        result = sightwalk("doctor", *words)
    assert result.status == 1
    assert "The baud rate is losing packets, not the air: 115,200" in result.out
    with zipfile.ZipFile(tmp_path / "report.zip") as report:
        raw = report.read("csi.bin")
    assert b",00:00:00:00:00:00," in raw
    assert TRANSMITTER.to_bytes(6).hex(":").encode() not in raw


@slow
def test_the_stand_ins_damage_is_dropped_and_the_rest_is_exact(recorder):
    played = board_walk(4).packets
    with Esp32Board(board_walk(4), baud=2_000_000, hold=True, speed=10) as board:
        recorder.connect(Setup(f"{board.source}@2000000"))
        recorder.until(lambda: board.ready)
        board.play()
        whole = np.flatnonzero(np.arange(len(played)) % 100 != 99)
        recorder.until(lambda: recorder.health().csi.received >= len(whole))
    packets = Packets.join(recorder.seen(Packets))
    assert np.array_equal(packets.iq, played.iq[whole])
    assert packets.header["lost"].sum() == 3
