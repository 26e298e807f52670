from sightwalk.core.charts import Chart, Table
from sightwalk.core.interference.library import Library
from sightwalk.core.measurements import Sweeps, Walk
from sightwalk.core.report.interferers import interferers, survey
from sightwalk.core.report.parts import Caution
from sightwalk.core.simulate.scene import Placed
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
