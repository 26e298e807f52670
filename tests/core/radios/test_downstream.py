"""Each real file of the other radios, through all that follows its decoder."""

import json
from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.errors import MismatchError, NotEnoughDataError
from sightwalk.core.los.data.faults import DelayAsymmetry
from sightwalk.core.los.model import load_model
from sightwalk.core.measurements import Marks, format_address
from sightwalk.core.measurements.waterfalls import CsiView, Waterfall
from sightwalk.core.pathloss.gathering import walk_readings
from sightwalk.core.walks.assessment import facts
from sightwalk.core.walks.campaign.masking import Mask
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.summary import summarise
from tests.core.walks.helpers import layouts_of

pytestmark = pytest.mark.parametrize("radio", ["esp32", "nexmon", "intel5300", "feitcsi"])


@pytest.fixture
def walks(data, radio):
    files = json.loads((data / "radios/expected.json").read_text())["files"]
    own = (name for name, file in files.items() if file["radio"] == radio and file["records"])
    found = [open_walk(data / "radios" / name) for name in own]
    assert {walk.info.radio for walk in found} == {radio}
    return found


def test_every_packet_is_scored_and_drawn_and_none_is_taken_for_swapped(walks):
    network = load_model().network
    for walk in walks:
        packets = walk.packets[:]
        assert packets.layouts.where(network.takes).all(), walk.name
        logits, _ = network.infer(packets[np.arange(50) % len(packets)])
        assert np.isfinite(logits).all(), walk.name
        assert not DelayAsymmetry.of(packets).is_mirrored(walk.info.radio), walk.name
        for view in CsiView:
            assert np.isfinite(Waterfall.of(packets, view).values).any(axis=(1, 2)).all()


def test_a_masked_export_loses_the_addresses_and_nothing_else(walks, tmp_path):
    for number, walk in enumerate(walks):
        packets = walk.packets[:40]
        addresses = {format_address(each) for each in packets.header["transmitter"] if each}
        masked = Mask().walk(replace(walk, packets=packets))
        for suffix in (".csv", ".npz", ".mat"):
            back = open_walk(export_walk(masked, tmp_path / f"{number}{suffix}")[0])
            np.testing.assert_array_equal(back.packets[:].iq, packets.iq)
            np.testing.assert_array_equal(back.packets[:].rssi_dbm, packets.rssi_dbm)
            assert layouts_of(back.packets[:]) == layouts_of(packets)
            assert back.info.radio == walk.info.radio
            assert not addresses & set(map(format_address, back.packets[:].header["transmitter"]))
            assert not any(address in str(back.info) for address in addresses)
        with pytest.raises(MismatchError, match="would pass for an Atheros"):
            export_walk(walk, tmp_path / "log.dat")


def test_the_link_has_readings_of_its_own_radio_or_says_that_there_is_no_rssi(walks, radio):
    for walk in walks:
        marked = replace(walk, marks=Marks.from_rows([(0, 3), (1e4, 3)]))
        has_rssi = np.isfinite(walk.packets[:].rssi_dbm).any()
        assert ("no RSSI" not in " ".join(facts(summarise(walk)))) == has_rssi
        if has_rssi:
            assert walk_readings(marked).origins[0].conditions.receiver == radio
        else:
            with pytest.raises(NotEnoughDataError, match="reports no RSSI"):
                walk_readings(marked)
