import json
import shlex
import subprocess

import numpy as np
import pytest

from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Packets, Sweeps
from sightwalk.core.system.network import free_loopback_address
from sightwalk.core.walks.opening import open_walk
from tests.core.capture.conftest import recorder  # noqa: F401
from tests.core.capture.helpers import PATIENCE_S, SIGHTWALK, running
from tests.core.walks.helpers import write_log


def sources(process):
    words = shlex.split(process.stderr.readline().partition(": sightwalk ")[2])
    return {option[2:]: source for option, source in zip(words[::2], words[1::2], strict=True)}


@pytest.mark.slow
def test_a_file_waits_for_its_recorder_and_is_played_once(recorder, data):  # noqa: F811
    log = data / "atheros/shanggdlk_move2.dat"
    options = ["--csi", free_loopback_address("tcp"), "--speed", 10_000, "--json"]
    with running(*SIGHTWALK, "emulate", log, *options, stderr=subprocess.PIPE) as process:
        recorder.connect(Setup(**sources(process)))
        recorder.until(lambda: process.poll() is not None)
        sent = json.load(process.stdout)["csi"]["sent"]
    recorder.until(lambda: recorder.health().csi.received == sent)
    assert np.array_equal(Packets.join(recorder.seen(Packets)).iq, open_walk(log).packets[:].iq)


@pytest.mark.slow
def test_with_no_file_the_simulator_plays_both_streams(recorder):  # noqa: F811
    with running(*SIGHTWALK, "emulate", stderr=subprocess.PIPE) as process:
        recorder.connect(Setup(**sources(process)))
        recorder.until(lambda: recorder.seen(Packets) and recorder.seen(Sweeps))
        assert recorder.health().csi.simulated
        process.terminate()
        assert process.wait(PATIENCE_S) == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "radio"), [("nexmon/pi_rssi_40.pcap", "nexmon"), (None, "intel5300")]
)
def test_a_radio_is_played_as_itself_in_its_usual_way(recorder, data, file, radio):  # noqa: F811
    words = [data / "radios" / file] if file else ["--csi", radio]
    with running(*SIGHTWALK, "emulate", *words, stderr=subprocess.PIPE) as process:
        recorder.connect(Setup(**sources(process)))
        recorder.until(lambda: recorder.seen(Packets))
    assert (recorder.health().csi.radio, recorder.health().csi.rejects) == (radio, 0)


@pytest.mark.parametrize(
    ("words", "refusal"),
    [
        (["--analyzer", "tinysa"], "holds no sweeps"),
        (["--analyzer", "tinysa", "--model", "6G+"], "Leave it out"),
        (["--analyzer", "hackrf"], "Give rfexplorer or tinysa"),
        (["--csi", "udp://127.0.0.1"], "not an address"),
        (["--csi", "udp://127.0.0.1:9", "--radio", "intel5300"], "Give tcp://HOST:PORT"),
        (["--csi", "log.npz"], "already exists"),
    ],
)
def test_bad_input_is_one_line(sightwalk, tmp_path, monkeypatch, words, refusal):
    monkeypatch.chdir(tmp_path)
    log = write_log(tmp_path / "log.npz")
    assert refusal in sightwalk("emulate", log, *words).refusal
    assert len(open_walk(log).packets) == 100
