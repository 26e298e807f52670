from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.charts import Chart, Table
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import DevicePower, History
from sightwalk.core.interference.unknowns import Kind, Unknown
from sightwalk.core.measurements import Sweeps, Unit, Walk, WalkInfo
from sightwalk.core.report.air import SiteAir, survey
from sightwalk.core.report.interferers import interferers
from sightwalk.core.report.parts import Caution
from sightwalk.core.simulate import demo_floor
from sightwalk.core.simulate.emitters import wifi
from sightwalk.core.simulate.floors import simulate_floor_walk, stop_and_go
from sightwalk.core.simulate.scene import Placed, office, simulate_sweeps
from tests.core.interference.helpers import DEVICES, clip, learned, usual_library


def section(library, sweeps):
    return list(interferers(library, survey(library, [Walk(20, sweeps=sweeps)])))


def test_with_no_library_it_has_the_unknowns_the_spectrum_and_the_channels():
    parts = section(Library(), clip(Placed(DEVICES["analog camera"], -55), seconds=20))
    heard, channels, by_walk = (part for part in parts if isinstance(part, Table))
    assert [row[0] for row in heard.rows] == ["Unknown steady carrier, 2466 to 2470 MHz"]
    assert [row[1] for row in by_walk.rows] == ["Unknown 1: steady carrier, 2466 to 2470 MHz"]
    (advised,) = (part for part in parts if isinstance(part, str) and "use channel" in part)
    assert "use channel 1," in advised or "use channel 6," in advised
    assert {row[0] for row in channels.rows[-3:]} == {"11", "12", "13"}
    assert [part.x_name for part in parts if isinstance(part, Chart)] == ["Frequency (MHz)"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [3, 4, 5])
def test_of_all_that_a_walk_hears_only_what_was_planted_is_confirmed(seed):
    route = stop_and_go(demo_floor.STOPS, 3.0)  # where the headset fades in and out
    floor = replace(demo_floor.FLOOR, transmitter=None)
    walk = simulate_floor_walk(floor, route, [*office(), *demo_floor.DEVICES], seed=seed)
    planted = ["analog camera", "bluetooth", "microwave oven", "video sender"]
    (site,) = survey(learned({name: DEVICES[name] for name in planted}), [walk]).sites
    assert sorted(source.name for source in site.confirmed) == planted


def test_an_unknown_is_doubted_only_if_it_never_shows_beside_the_device_that_it_is_like():
    hopper = DevicePower("headset", True, -70, -95, 50, band_hz=(2400e6, 2482e6))
    unknown = Unknown(Kind.HOPPER, 2402e6, 2484e6, -70, 0.3, evidence=60)

    def doubt(*named):
        power_dbm = np.where(np.isin(range(6), named), -70, -np.inf)[:, None]
        unknown_dbm = np.where(np.arange(6) < 2, -70, -np.inf)[:, None]
        history = History(np.zeros((6, 2)), power_dbm, [hopper], {}, [unknown], unknown_dbm)
        site = SiteAir("", Unit.DBM, [(Walk(60, sweeps=clip()), history)])
        return [source.doubt for source in site.sources if source.found is unknown]

    assert doubt(2, 3, 4, 5) == ["it is probably headset, which was missed at those moments"]
    assert doubt(1, 2, 3, 4) == [""]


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
