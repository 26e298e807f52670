"""The seam: a radio that is only added to the registry works in every part that asks it."""

import json
import socket
import time
from pathlib import Path

import numpy as np
import pytest

from sightwalk.core.capture.diagnostics.discovery import discover
from sightwalk.core.capture.diagnostics.doctor import examine
from sightwalk.core.capture.diagnostics.preflight import check_rate
from sightwalk.core.capture.health import StreamHealth
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Packets, Walk
from sightwalk.core.radios import registry
from sightwalk.core.radios.radio import Advice, Decoder, Port, Radio
from sightwalk.core.system.network import free_loopback_address
from sightwalk.core.walks.opening import open_walk
from tests.core.capture.helpers import records

TONES = [-3, -1, 2]


def line(value):
    return b"TOY " + json.dumps([value] * len(TONES)).encode() + b"\n"


def packets_of(lines, time_s):
    iq = np.array([json.loads(each[4:]) for each in lines]).reshape(-1, len(TONES), 1, 1, 1)
    return Packets.of(time_s, iq.repeat(2, axis=4), np.full((len(lines), 1), -50), TONES)


class Lines:
    rejects, held = 0, b""

    def feed(self, data):
        *lines, self.held = (self.held + data).split(b"\n")
        return [each for each in lines if each.startswith(b"TOY ")]

    datagram = feed


class ToyDecoder(Decoder):
    deframer = Lines

    def decode(self, arrivals, *, flush):
        return packets_of([each[0] for each in arrivals], [each[1] for each in arrivals])


class ToyPort(Port):
    def read(self, wait_s):
        yield b""
        yield Path(self.path).read_bytes()
        while True:
            time.sleep(wait_s)
            yield b""

    def explain(self, error):
        return "Plug the toy in."


class Toy(Radio):
    name, title, instrument, levels = "toy", "Toy", "Toy board", "a toy's dBm is made up"
    advice = Advice("Wind it up.", "", "", "")

    def is_log(self, head):
        return head.startswith(b"TOY ")

    def read_log(self, path):
        lines = Lines().feed(path.read_bytes())
        return Walk(len(lines), packets_of(lines, range(len(lines))))

    def network_decoder(self):
        return ToyDecoder(self)

    def port(self, path):
        return ToyPort(path, ToyDecoder(self))

    def plugged_in(self):
        return {"toy:here": ""}


@pytest.fixture(autouse=True)
def toy():
    registry.RADIOS.append(Toy())
    yield
    registry.RADIOS.pop()


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "toy.txt").write_bytes(b"".join(map(line, [7, 8, 9])))
    return path


def test_its_log_opens(log):
    walk = open_walk(log)
    assert walk.info.radio == "toy"
    assert walk.packets[:].csi[:, 0, 0, 0].tolist() == [7 + 7j, 8 + 8j, 9 + 9j]


@pytest.mark.parametrize("scheme", ["udp", "tcp"])
@pytest.mark.parametrize("name", ["toy", "atheros"])
def test_the_radio_on_the_network_is_known_by_its_records(recorder, tmp_path, scheme, name):
    address = free_loopback_address(scheme)
    recorder.connect(Setup(str(address)))
    recorder.wait_until_open()
    recorder.begin(tmp_path / "walk.h5")
    with socket.socket(type=socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM) as sender:
        sender.connect(address[1:])
        for record in records(3) if name == "atheros" else map(line, range(3)):
            sender.send(record)
        recorder.until(lambda: recorder.health().csi.received == 3)
    assert recorder.health().csi.instrument.startswith(registry.radio_named(name).instrument)
    assert recorder.health().csi.rejects == 0
    walk = recorder.end()
    assert (walk.info.radio, len(walk.packets)) == (name, 3)
    assert len(walk.packets.subcarriers) == {"toy": 3, "atheros": 56}[name]


def test_its_port_is_found_and_read(recorder, log):
    assert ("toy:here", "Toy board") in [(each.source, each.name) for each in discover()]
    recorder.connect(Setup(f"toy:{log}"))
    assert recorder.next(Packets).iq[:, 0, 0, 0, 0].tolist() == [7, 8, 9]


def test_the_doctor_gives_its_advice_and_keeps_none_of_its_bytes(log):
    found = examine(Setup(f"toy:{log}"), 0.1, None, print)
    assert found.raw["csi"] == bytes(log.stat().st_size)
    [connection, *_] = examine(Setup(f"toy:{log}.gone"), 0.1, None, print).checks
    assert connection.fix == "Plug the toy in."
    assert check_rate(Packets.empty(), StreamHealth(radio="toy")).fix == "Wind it up."


def test_an_unnamed_radio_is_taken_for_the_default():
    assert registry.describe_levels(["toy", "", "atheros"]) == (
        "A toy's dBm is made up, an Atheros card's dBm is its RSSI over an assumed floor of -95 dBm"
    )
