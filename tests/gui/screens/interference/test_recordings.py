"""The Interference screen on recordings: planted ones, and real analyzers' files."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from sightwalk.core.interference.library_file import load_library
from sightwalk.core.interference.spectrum import Trace
from sightwalk.core.measurements import Sweeps, Walk
from sightwalk.core.simulate.emitters import Emitter
from sightwalk.core.simulate.scene import Analyzer, Placed, office
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.opening import open_walk
from tests.gui.screens.interference.scenes import (
    CAMERA,
    SENDER,
    click_source,
    learn_from_chosen_walk,
    name_it,
    scene,
    source_at,
    start_with,
)
from tests.gui.technician import office_walk

LEFT = Qt.MouseButton.LeftButton


def open_on_screen(technician, walk, channel=None):
    technician.folder.mkdir()
    Campaign(technician.folder).update(channel=channel)
    start_with(technician, walk=walk)
    technician.choose_walk("walk")
    return technician.go_to("Interference")


def pixel(plot, x, y):
    return plot.getViewBox().mapViewToScene(QPointF(x, y)).toPoint()


def drag(canvas, start, end):
    QTest.mousePress(canvas.viewport(), LEFT, pos=start)
    QTest.mouseMove(canvas.viewport(), end)
    QTest.mouseRelease(canvas.viewport(), LEFT, pos=end)


def level_at(plot, trace, mhz):
    return np.interp(mhz, *plot.curves[trace].getData())


@pytest.fixture
def screen(technician):
    """A camera is on throughout, and a video sender from 30 s."""
    steady = {"echo_share": 0}
    placed = [*office(), Placed(CAMERA, -50, **steady), Placed(SENDER, -60, start_s=30, **steady)]
    return open_on_screen(technician, scene(placed, 60), channel=6)


def test_a_drag_on_the_waterfall_chooses_the_stretch_behind_everything(technician, screen):
    plot = screen.spectrum.plot
    assert level_at(plot, Trace.MEAN, 2428) == pytest.approx(-63, abs=1)
    assert source_at(screen, 2428).name in screen.heard.advice.text()
    assert source_at(screen, 2468).name not in screen.heard.advice.text()

    drag(plot, pixel(plot.falls, 2440, 24), pixel(plot.falls, 2440, 5))
    technician.settle()
    assert screen.stretch_bar.span_s == pytest.approx((5, 24), abs=0.6)
    assert level_at(plot, Trace.MEAN, 2428) < -72
    assert level_at(plot, Trace.MEAN, 2468) == pytest.approx(-50, abs=1)
    assert "channel 6 is clear" in screen.heard.advice.text()

    technician.click(screen.stretch_bar.enlarge)
    technician.settle()
    technician.click(plot.viewport(), pixel(plot.falls, 2440, 10))
    technician.settle()
    assert plot.statistics.sweep_count == 1
    assert [trace for trace, curve in plot.curves.items() if curve.isVisible()] == [Trace.CURRENT]
    technician.click(screen.stretch_bar.whole)
    technician.settle()
    assert plot.statistics.sweep_count == 319


def test_markers_level_and_zoom_follow_the_mouse(technician, screen):
    page, plot = screen.spectrum, screen.spectrum.plot
    technician.click(page.traces[Trace.PEAK], QPoint(6, 10))
    technician.click(page.peak)
    technician.click(page.delta)
    first, second = (line.split() for line in plot.readout.lines)
    assert (float(first[1]), float(first[4])) == pytest.approx((2468, -50), abs=1.2)
    assert float(second[1]) == pytest.approx(2428, abs=4)
    assert float(second[9]) == pytest.approx(-13, abs=1)

    technician.wait(0.05)
    drag(plot, pixel(plot.levels, 2440, plot.level_dbm), pixel(plot.levels, 2440, -64))
    assert page.level.value() == -64
    assert plot.readout.lines[0].endswith("over -64 for 100%")
    assert float(plot.readout.lines[1].split()[-1][:-1]) == pytest.approx(47, abs=5)

    at = QPointF(pixel(plot.levels, 2412, -70))
    buttons, keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    phase = Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 600), buttons, keys, phase, False)
    QApplication.sendEvent(plot.viewport(), wheel)
    low_hz, high_hz = plot.view_hz
    assert 2405e6 < low_hz < 2412e6 < high_hz < 2435e6
    technician.click(plot.viewport(), pixel(plot.levels, 2412, -50))
    assert plot.markers.frequency_hz[-1] == pytest.approx(2412e6, abs=0.5e6)
    QTest.mouseDClick(plot.viewport(), LEFT, pos=at.toPoint())
    assert plot.view_hz == plot.whole_hz


def test_channels_are_ranked_and_an_unknown_is_kept_in_a_new_library(technician, screen):
    screen.tabs.setCurrentWidget(screen.channels_pane)
    rows = {row[0].split()[0]: row for row in screen.channels.table.rows}
    assert "recommended" in rows["1"][0]
    assert "link" in rows["6"][0]
    assert source_at(screen, 2468).name in rows["11"][-1]
    size, table = technician.window.size(), screen.channels.table
    technician.window.resize(960, 540)
    technician.window.grab()
    assert table.columnViewportPosition(4) + 80 < table.viewport().width()
    technician.window.resize(size)

    library = technician.folder / "devices.library"
    assert not library.exists()
    click_source(technician, screen, source_at(screen, 2468))
    technician.click(screen.heard.keep)
    name_it(technician, screen, "Door camera")
    assert "Door camera" in load_library(library)
    top = screen.heard.list.sources[0]
    assert (top.name, top.heard, screen.heard.list.chosen) == ("Door camera", True, top)
    assert float(top.power.split()[0]) == pytest.approx(-50, abs=2)
    assert source_at(screen, 2428).unknown

    screen.tabs.setCurrentWidget(screen.library)
    assert screen.library.names.count() == 1
    screen.library.generic.click()
    assert screen.library.names.count() == 31
    assert screen.library.names.item(0).text() == "Door camera"


@pytest.mark.parametrize(
    ("start_mhz", "link", "best"), [(5170, 36, "5 GHz"), (5945, None, "6 GHz")]
)
def test_the_higher_bands_have_their_channels(technician, start_mhz, link, best):
    jammer = Placed(Emitter(((start_mhz + 10) * 1e6,), 4e6, 10), -55)
    analyzer = Analyzer(start_hz=start_mhz * 1e6, step_hz=1e6, bins=161)
    screen = open_on_screen(technician, scene([jammer], 10, analyzer=analyzer), link)
    assert [lane.name for lane in screen.spectrum.plot.overlay.lanes] == ["Wi-Fi"]
    screen.spectrum.overlay.setCurrentText("Zigbee")
    assert not screen.spectrum.plot.overlay.lanes
    assert ("channel 36 is overlapped by Unknown 1" in screen.heard.advice.text()) == bool(link)
    screen.tabs.setCurrentWidget(screen.channels_pane)
    assert best in screen.channels.advice.text()
    assert screen.channels.table.rows[-1][1] == str(start_mhz + 10)


def test_the_channel_of_the_packets_goes_before_the_campaigns(technician):
    screen = open_on_screen(technician, office_walk(), channel=11)
    assert screen.spectrum.plot.link.number == 6


def test_a_gap_in_a_recording_is_blank_and_a_stretch_within_it_takes_a_sweep(technician):
    walk = scene([Placed(CAMERA, -50)], 60)
    kept = walk.sweeps[(walk.sweeps.time_s < 20) | (walk.sweeps.time_s > 40)]
    screen = open_on_screen(technician, replace(walk, sweeps=kept))
    blank = (screen.spectrum.plot.waterfall.image == 0).all(axis=1)
    assert blank.mean() == pytest.approx(1 / 3, abs=0.02)
    screen.show_stretch(technician.folder / "walk.h5", 25, 30)
    technician.settle()
    assert screen.spectrum.plot.statistics.sweep_count == 1


def test_one_sample_of_a_long_wide_recording_reaches_the_screen(technician):
    levels = np.full((600, 2000), -100, np.float32)
    levels[301, 1001] = -40
    sweeps = Sweeps(0.1 * np.arange(600), np.linspace(1e9, 3e9, 2000), levels)
    plot = open_on_screen(technician, Walk(60, sweeps=sweeps)).spectrum.plot
    technician.wait(0.05)
    image, area = plot.waterfall.image, plot.falls.getViewBox()
    assert (image == 255).sum() == 1
    assert image.shape[0] <= area.height() + 2
    assert image.shape[1] <= area.width() + 2


def test_review_hands_its_stretch_to_the_spectrum(technician):
    start_with(technician, walk=office_walk())
    technician.choose_walk("walk")
    review = technician.go_to("Review")
    review.page.navigator.zoom(4, 10)
    view_s = review.page.navigator.view
    technician.click_button("Spectrum")
    technician.settle()
    screen = technician.window.screens.interference
    assert screen.spectrum.isVisible()
    assert screen.stretch_bar.span_s == view_s
    assert screen.spectrum.plot.statistics.sweep_count == len(office_walk().sweeps.between(*view_s))


def test_a_walk_without_sweeps_says_so(technician):
    screen = open_on_screen(technician, replace(office_walk(), sweeps=Sweeps.empty()))
    assert "no spectrum sweeps" in screen.spectrum_pane.advice
    assert not screen.heard.hunt.isEnabled()


def test_every_real_file_draws_its_own_peak(technician, data):
    files = [*(data / "spectrum").iterdir(), *(data / "camera-sweeps").glob("*.csv")]
    window = technician.start_campaign()
    screen = technician.go_to("Interference")
    screen.source.setCurrentText("Chosen walk")
    for path in files:
        window.workspace.select([path])
        technician.settle()
        technician.click(screen.spectrum.peak)
        sweeps = open_walk(path).sweeps[:]
        assert f" {np.nanmax(sweeps.power_dbm):.1f} " in screen.spectrum.plot.readout.lines[0], path
        for page in (3, 2, 1, 0):
            screen.tabs.setCurrentIndex(page)
            screen.grab()
    assert not technician.banner("failure")


def test_the_library_warns_of_twins_and_is_renamed_exported_and_imported(technician, tmp_path):
    start_with(technician, one=scene([Placed(CAMERA, -45)]), two=scene([Placed(CAMERA, -55)], 25))
    technician.choose_walk("one")
    screen = technician.go_to("Interference")
    panel, library = screen.library, technician.folder / "devices.library"
    learn_from_chosen_walk(technician, screen, "Left")
    technician.choose_walk("two")
    learn_from_chosen_walk(technician, screen, "left")
    assert "already has" in screen.wizard.advice.text()
    technician.type(screen.wizard.name, "Right")
    technician.click(screen.wizard.go_on)
    technician.settle()
    assert "cannot be told apart" in panel.warning.text()

    panel.rename.trigger()
    technician.answer("Hall")
    panel.export.trigger()
    technician.choose_file(tmp_path / "copy.library")
    technician.settle()
    panel.delete.trigger()
    technician.accept(technician.dialog())
    technician.settle()
    assert "Hall" not in load_library(library)
    assert not panel.warning.isVisible()
    panel.import_.trigger()
    technician.choose_file(tmp_path / "copy.library")
    technician.settle()
    assert load_library(library).names == load_library(tmp_path / "copy.library").names


def test_gaining_the_focus_does_not_change_the_choice(screen):
    """A device that was just kept is chosen before it is listed, as the focus leaves its name."""
    sources = screen.heard.list
    every = sources.sources
    sources.clearFocus()
    sources.show_sources(every[:-1])
    sources.choose(every[-1].name)
    sources.setFocus(Qt.FocusReason.TabFocusReason)
    assert sources.hasFocus()
    sources.show_sources(every)
    assert sources.chosen == every[-1]
