import numpy as np
import pytest

from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements.traces import CsiTrace
from sightwalk.core.measurements.waterfalls import CsiView
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.plots.data_items import LevelImage
from sightwalk.gui.plots.items import ColourScale
from sightwalk.gui.plots.timeline import Timeline
from tests.core.measurements.layouts import rooms_walk

NAMES = {
    CsiView.PHASE: ("Rx 1 (MHz)", "Phase (°)"),
    CsiView.DELAY: ("Rx 1 (ns)", "dB from peak"),
    CsiView.AMPLITUDE: ("Rx 1 (MHz)", "dBm per tone"),
}


def shown(timeline):
    """Give the first waterfall's two names, and its pixels."""
    plot, scale = timeline.ci.getItem(0, 0), timeline.ci.getItem(0, 1)
    assert isinstance(scale, ColourScale)
    (picture,) = (item for item in plot.items if isinstance(item, LevelImage))
    return (plot.getAxis("left").labelText, scale.getAxis("right").labelText), picture.image


def test_a_radio_with_no_rssi_says_so_and_still_has_a_waterfall(qtbot):
    qtbot.addWidget(timeline := Timeline("Time (s)"))
    timeline.show_csi(CsiTrace.of(rooms_walk("20 in 80", rooms=1, rssi=False).packets))
    (_, scale), pixels = shown(timeline)
    assert (timeline.no_rssi.text, scale) == ("This radio reports no RSSI", "dB from mean")
    assert np.count_nonzero(pixels[:, 50]) == pytest.approx(len(pixels) * 56 / 244, abs=2)

    timeline.show_csi(CsiTrace.of(rooms_walk("HT20", rooms=1).packets))
    assert not timeline.no_rssi.text


@pytest.mark.slow
def test_live_and_review_show_each_view_of_a_walk_that_mixes_layouts(technician, tmp_path):
    path = tmp_path / "mixed.h5"
    write_walk(path, rooms_walk("LLTF", "HT40", rooms=1, packets=3000, radio="esp32"))
    technician.start(tmp_path, Setup(csi=str(path)))
    technician.until(lambda: technician.live.csi_views.isVisible())
    technician.wait(0.5)

    def look_at_each_view(page):
        pictures = []
        for view, names in NAMES.items():
            technician.click(page.csi_views.buttons[view])
            assert shown(page.timeline)[0] == names
            pictures.append(shown(page.timeline)[1])
        assert all(len(np.unique(picture)) > 20 for picture in pictures)
        assert [len(picture) for picture in pictures] == [117, 64, 117]

    look_at_each_view(technician.live)
    technician.choose_walk("mixed")
    technician.go_to("Review")
    review = technician.window.screens.review
    technician.until(lambda: review.page and review.page.timeline.excerpt)
    technician.wait(0.1)
    look_at_each_view(review.page)
