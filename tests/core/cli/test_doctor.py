import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.radios.atheros.decoding import decode
from sightwalk.core.radios.atheros.deframer import AtherosDeframer, without_payloads
from sightwalk.core.radios.atheros.record import Framing
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.simulate.standins.tinysa import TinySa
from sightwalk.core.walks.campaign.campaign import Campaign
from tests.core.capture.helpers import played_walk, records


@pytest.mark.slow
def test_working_instruments_pass_and_their_bytes_are_saved(sightwalk, tmp_path):
    played, saved = played_walk(), tmp_path / "report.zip"
    with UdpCard(played, loop=True) as card, RfExplorer(played, loop=True) as analyzer:
        sources = ["--csi", card.source, "--analyzer", analyzer.source]
        options = ["--seconds", 1, "--folder", tmp_path, "--save", saved, "--json"]
        assert len(sightwalk("doctor", *sources, *options).json["checks"]) == 9
    with zipfile.ZipFile(saved) as archive:
        assert archive.read("to analyzer.bin").startswith(b"#\x04C0")
        assert b"#C2-M:003,005,01.33\r\n" in archive.read("from analyzer.bin")
        assert json.loads(archive.read("report.json"))["spectrum"]["details"]["firmware"] == "01.33"
        packets = decode(AtherosDeframer().feed(archive.read("csi.bin")))
    assert not packets.header["transmitter"].any()
    assert any(np.array_equal(packets.iq[0], iq) for iq in played.packets.iq)


@pytest.mark.slow
def test_the_channel_is_checked_against_the_folders_campaign(sightwalk, tmp_path):
    Campaign(tmp_path).update(channel=149)
    with UdpCard(played_walk(), loop=True) as card:
        result = sightwalk("doctor", "--csi", card.source, "--seconds", 1, "--folder", tmp_path)
    assert result.status == 1
    assert "the campaign on 149" in result.out


@pytest.mark.slow
def test_a_slow_sweep_is_announced_and_waited_for(sightwalk):
    with TinySa(played_walk(), loop=True) as analyzer:
        options = ["--resolution", 30, "--seconds", 0.5, "--json"]
        result = sightwalk("doctor", "--analyzer", analyzer.source, *options)
    assert "A sweep takes about 3.5 s" in result.err
    assert result.json["passed"]


def test_a_failure_comes_with_its_fix_and_a_status(sightwalk, tmp_path):
    result = sightwalk("doctor", "--analyzer", tmp_path / "ttyUSB0")
    assert result.status == 1
    assert "Plug the instrument in" in result.out


def test_with_no_instrument_named_it_only_lists(sightwalk):
    assert isinstance(sightwalk("doctor", "--json").json["found"], list)


@given(st.sampled_from(Framing), st.lists(st.integers(0, 2000), max_size=6))
def test_no_payload_survives_however_the_records_were_cut(framing, lengths):
    secret = b"private!"
    whole = framing.wrap(records(1)[0][:-1040] + secret * 130)
    stream = secret * 3 + b"".join(whole[:length] + whole for length in lengths) + whole[900:]
    blanked = without_payloads(stream)
    assert len(blanked) == len(stream)
    assert not any(secret[n : n + 4] in blanked for n in range(5))
