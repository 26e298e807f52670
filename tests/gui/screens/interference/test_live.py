"""The Interference screen on a stand-in analyzer."""

import numpy as np
import pytest

from sightwalk.core.capture.setup import BANDS, Setup
from sightwalk.core.interference.library_file import load_library
from sightwalk.core.interference.spectrum import Trace
from sightwalk.core.simulate.emitters import Emitter
from sightwalk.core.simulate.scene import Analyzer, Placed
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.simulate.standins.tinysa import TinySa
from tests.gui.screens.interference.scenes import (
    CAMERA,
    SENDER,
    click_source,
    name_it,
    scene,
    source_at,
)

QUICK = Analyzer(sweep_s=0.08)


def play(technician, *placed):
    """Put these on the air, in place of whatever was."""
    walk = scene(placed, analyzer=QUICK)
    setup = Setup(analyzer=technician.kit.enter_context(RfExplorer(walk, loop=True)).source)
    if technician.window:
        technician.window.recording.connect_to(setup)
    else:
        technician.start_campaign(setup)


def steady(emitter, level_dbm):
    return Placed(emitter, level_dbm, echo_share=0)


def reads(meter, level_dbm):
    words = meter.power.text().split()
    return words[-1] == "dBm" and float(words[0]) == pytest.approx(level_dbm, abs=3)


def test_an_unknown_is_hunted_past_a_stronger_one_and_then_kept(technician, speaker):
    play(technician, steady(CAMERA, -70))
    technician.until(lambda: len(technician.capture.sweeps) > 25)
    technician.until(lambda: any("Unknown" in row.name for row in technician.live.powers.rows))
    screen = technician.go_to("Interference")
    meter, camera = screen.meter, technician.until(lambda: source_at(screen, 2468))
    assert "steady carrier" in camera.title
    click_source(technician, screen, camera)
    technician.click(screen.heard.hunt)
    technician.until(lambda: len(technician.window.session.hunt.so_far.readings) > 3)
    assert reads(meter, -70)
    assert meter.trend.text() == "No clear change"

    play(technician, steady(CAMERA, -55), steady(SENDER, -40))
    technician.until(lambda: "Hotter" in meter.trend.text() and reads(meter, -55))
    technician.until(lambda: source_at(screen, 2428))
    assert meter.name.text() == camera.title
    assert screen.heard.list.chosen.name == camera.name

    technician.click(screen.heard.keep)
    name_it(technician, screen, "Stranger")
    assert "Stranger" in load_library(technician.folder / "devices.library")
    technician.until(lambda: meter.name.text() == "Stranger" and reads(meter, -55))
    meter.tone.click()
    technician.go_to("Live")
    heard = len(speaker())
    technician.until(lambda: any(name.isdigit() for name in speaker()[heard:]))


def test_the_peak_holds_until_it_is_reset_and_a_hidden_screen_draws_nothing(technician):
    play(technician, steady(CAMERA, -50))
    screen = technician.go_to("Interference")
    plot = screen.spectrum.plot

    def top_dbm(trace):
        return np.nanmax(plot.statistics.trace_dbm(trace))

    technician.until(lambda: plot.statistics.sweep_count > 3)
    technician.go_to("Live")
    drawn = plot.curves[Trace.CURRENT].getData()[1], plot.waterfall.image
    play(technician, steady(SENDER, -35))
    technician.until(lambda: technician.capture.sweeps.power_dbm[-1].max() > -40)
    play(technician)
    technician.until(lambda: technician.capture.sweeps.power_dbm[-3:].max() < -80)
    assert plot.curves[Trace.CURRENT].getData()[1] is drawn[0]
    assert plot.waterfall.image is drawn[1]

    technician.go_to("Interference")
    assert top_dbm(Trace.CURRENT) < -80
    assert top_dbm(Trace.PEAK) > -40
    technician.click(screen.reset)
    technician.until(lambda: top_dbm(Trace.PEAK) < -80)


def test_learning_shows_the_spectrum_while_it_listens(technician):
    play(technician, steady(SENDER, -60))
    technician.until(lambda: len(technician.capture.sweeps) > 3)
    screen = technician.go_to("Interference")
    screen.tabs.setCurrentWidget(screen.library)
    technician.click(screen.learn)
    wizard = screen.wizard
    technician.until(wizard.isVisible)

    def peak_mhz(name):
        lines = [each for each in wizard.spectrum.figure.layers if each.name == name]
        return lines and pytest.approx(lines[0].x[np.argmax(lines[0].y)], abs=4)

    technician.click(wizard.go_on)
    technician.until(wizard.go_on.isEnabled)
    assert peak_mhz("Mean") == 2428
    technician.click(wizard.go_on)
    play(technician, steady(SENDER, -60), steady(CAMERA, -45))
    technician.until(lambda: peak_mhz("Current") == 2468)
    assert peak_mhz("Device off") == 2428


def test_connect_moves_a_tinysa_to_6_ghz_and_the_screen_follows(technician):
    wide = Analyzer(start_hz=2400e6, step_hz=2e6, bins=2400, sweep_s=0.3)
    jammer = Emitter((6200e6,), 8e6, 5)
    walk = scene([steady(CAMERA, -50), steady(jammer, -55)], 6, analyzer=wide)
    analyzer = technician.kit.enter_context(TinySa(walk, loop=True))
    technician.start_campaign(Setup(analyzer=analyzer.source, sweep=BANDS["2.4 GHz"]))
    screen = technician.go_to("Interference")
    plot = screen.spectrum.plot
    technician.until(lambda: source_at(screen, 2468))

    technician.click_button("Connect…")
    dialog = technician.dialog()
    technician.pick(dialog.band, "6 GHz low")
    technician.accept(dialog)
    technician.until(lambda: source_at(screen, 6200))
    assert plot.view_hz == pytest.approx((5925e6, 6425e6), abs=3e6)
    assert {use.channel.band for use in screen.uses} == {"6 GHz"}
    assert all(source.band_hz[0] > 5e9 for source in screen.heard.list.sources)


def test_with_no_analyzer_it_says_what_to_do(technician):
    technician.start_campaign()
    screen = technician.go_to("Interference")
    assert "Press Connect" in screen.spectrum_pane.advice
    assert "Press Connect" not in screen.heard.pane.advice
    assert screen.minimumSizeHint().width() <= 960 - 220
