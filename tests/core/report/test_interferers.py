import pytest

from sightwalk.core.charts import Chart, Table
from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import Sweeps, Walk, WalkInfo
from sightwalk.core.report.interferers import interferers, survey
from sightwalk.core.report.parts import Caution
from sightwalk.core.simulate.emitters import wifi
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from tests.core.interference.helpers import DEVICES, clip, usual_library


def section(library, sweeps):
    return list(interferers(library, survey(library, [Walk(20, sweeps=sweeps)])))


def test_with_no_library_it_has_the_unknowns_the_spectrum_and_the_channels():
    parts = section(Library(), clip(Placed(DEVICES["analog camera"], -55), seconds=20))
    heard, advised, channels = (part for part in parts if isinstance(part, Table))
    assert [row[1] for row in heard.rows] == ["Unknown 1: steady carrier, 2466 to 2470 MHz"]
    assert advised.rows[0][1].startswith(
        ("At 2.4 GHz, use channel 1,", "At 2.4 GHz, use channel 6,")
    )
    assert {row[0] for row in channels.rows[-3:]} == {"11", "12", "13"}
    assert [part.x_name for part in parts if isinstance(part, Chart)] == [
        "Frequency (MHz)",
        "Time (s)",
    ]


def test_a_device_outside_the_range_does_not_pass_for_absent():
    whole = clip()
    upper = whole.frequency_hz > 2440e6
    sweeps = Sweeps(whole.time_s, whole.frequency_hz[upper], whole.power_dbm[:, upper])
    cautions = [p.text for p in section(usual_library(), sweeps) if isinstance(p, Caution)]
    missed = {text.split(" could not be looked for")[0] for text in cautions}
    assert {"cordless phone", "video sender"} <= missed
    assert "analog camera" not in missed


def test_the_channels_are_ranked_once_over_all_the_walks_of_a_site():
    def walk(busy, site="Depot"):
        sweeps = simulate_sweeps([Placed(wifi(n, 0.4), -70) for n in busy], 10, seed=busy[0])
        return Walk(10, sweeps=sweeps, info=WalkInfo(site=site))

    walks = [walk([1]), walk([6]), walk([11], "Annex")]
    parts = list(interferers(Library(), survey(Library(), walks)))
    depot, annex = (p for p in parts if isinstance(p, str) and p.startswith("The mean over"))
    assert "2 walks at Depot" in depot
    assert "use channel 11," in depot
    assert "use channel 11," not in annex
    first, _ = (p for p in parts if isinstance(p, Table) and "Busy" in p.columns)
    busy = {row[0]: float(row[2].strip("%")) for row in first.rows}
    assert [busy["1"], busy["6"], busy["11"]] == pytest.approx([20, 20, 0], abs=5)
