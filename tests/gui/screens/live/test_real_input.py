"""The real window on real recordings, sent over the instruments' own wire protocols."""

from dataclasses import replace

import numpy as np
import pytest

from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Label, Packets, Walk
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.system.clock import now
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk


def test_a_walk_holds_every_packet_and_sweep_and_each_press_on_time(technician, data):
    log = open_walk(data / "atheros" / "madoka7m_t.dat")  # its stream count keeps changing
    rfe = open_walk(data / "spectrum" / "WIFI_activity.rfe")
    card = technician.kit.enter_context(UdpCard(log, hold=True, speed=max(2, log.duration_s / 4)))
    analyzer = technician.kit.enter_context(RfExplorer(rfe, hold=True, speed=30))
    technician.start_campaign(Setup(card.source, analyzer.source))
    technician.until(lambda: card.ready and analyzer.ready)
    technician.until(lambda: technician.capture.health.spectrum.instrument)
    assert technician.live.my_label.face.word == "Unlabelled"

    technician.record()
    card.play()
    analyzer.play()
    pressed_at, handled_at, shown = [], [], []
    for turn in range(6):
        technician.wait(0.4)
        toggle = technician.live.my_label
        pressed_at.append(technician.press("Space") if turn % 2 else technician.click(toggle))
        handled_at.append(now())
        shown.append(toggle.face.word)
    technician.until(lambda: card.wait(0) and analyzer.wait(0))
    technician.until(lambda: technician.capture.health.spectrum.received == len(rfe.sweeps))
    origin = technician.capture.origin
    walk = technician.stop()

    assert len(walk.packets) == 334
    np.testing.assert_array_equal(walk.packets[:].iq, log.packets[:].iq)
    np.testing.assert_array_equal(walk.packets[:].shape, log.packets[:].shape)
    assert len(walk.sweeps) == 700
    np.testing.assert_array_equal(walk.sweeps[:].power_dbm, rfe.sweeps[:].power_dbm)
    assert shown == ["LOS", "NLOS"] * 3
    assert walk.labels.los.tolist() == [Label.LOS, Label.NLOS] * 3
    assert (np.array(pressed_at) - origin <= walk.labels.start_s).all()
    assert (walk.labels.start_s <= np.array(handled_at) - origin).all()

    technician.click_button("Review")
    review = technician.window.screens.review
    technician.until(lambda: review.page and len(review.page.timeline.label_strip.bars) >= 6)


def test_live_verdicts_equal_those_of_predict(technician, data, sightwalk, tmp_path):
    house, model = data / "los-esp32" / "house", tmp_path / "house.model"
    some = [*sorted(house.glob("los_*"))[:4], *sorted(house.glob("nlos_*"))[:4]]
    trained = sightwalk("train", *some, "--arch", "cnn-lstm", "--effort", 0.02, "-o", model)
    assert trained.status == 0, trained.err
    library = data / "los-esp32" / "library"
    first, second = (
        open_walk(min(library.glob(f"{kind}_*"))).packets[:220] for kind in ("los", "nlos")
    )
    later = replace(second, time_s=second.time_s + first.time_s[-1] + 0.02)
    both = Packets.join([first, later])
    write_walk(replay := tmp_path / "others.h5", Walk(both.time_s[-1], both))

    window = technician.start_campaign()
    technician.finish(window.workspace.adopt(model))
    line_of_sight = window.session.line_of_sight
    technician.until(lambda: technician.live.verdict.face.word == "No signal")
    card = technician.kit.enter_context(UdpCard(open_walk(replay), hold=True))
    window.recording.connect_to(Setup(card.source))
    technician.until(lambda: card.ready)
    technician.record()
    card.play()
    faces = set()
    technician.until(lambda: faces.add(technician.live.verdict.face.word) or card.wait(0))
    scored = [verdict for _, verdict in line_of_sight.verdicts if np.isfinite(verdict.p_los)]
    walk = technician.stop()

    table = tmp_path / "offline.csv"
    assert not sightwalk("predict", walk.path, "--model", model, "--hop", 1, "-o", table).status
    time_s, p_los = np.loadtxt(table, delimiter=",", skiprows=1, usecols=(0, 1), unpack=True)
    rows = [np.abs(time_s - verdict.time_s).argmin() for verdict in scored]
    assert len(set(rows)) >= 10
    assert [verdict.time_s for verdict in scored] == pytest.approx(time_s[rows], abs=1e-4)
    assert [verdict.p_los for verdict in scored] == pytest.approx(p_los[rows], abs=1e-5)
    assert np.ptp(p_los[rows]) > 1e-3
    assert faces & {"LOS?", "NLOS?", "Unsure"}
    assert "simulation" not in technician.live.verdict.face.note
