"""A technician's whole day at the real window, with keys and mouse and no terminal."""

import html
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from sightwalk.core.capture.health import StreamState
from sightwalk.core.measurements import Label, Marks, Stream
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.system.clock import now
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.opening import open_walk
from sightwalk.gui.plots.timeline import LABEL_LANE
from tests.gui.technician import office_walk

SITE = "Plant <2> & yard"
SCENE_S, WALK_S = 300, 13


@pytest.fixture
def day(technician):
    technician.truth = office_walk(SCENE_S)
    technician.card = technician.kit.enter_context(UdpCard(technician.truth, loop=True))
    technician.analyzer = technician.kit.enter_context(RfExplorer(technician.truth, loop=True))
    return technician


def test_a_whole_day(day, tmp_path):
    day.start()
    folder = plan_the_campaign(day, tmp_path)
    connect_and_check(day)
    walks = [take_a_walk(day, pull_cable=number == 1) for number in range(3)]
    assert [any(gap.stream == Stream.SPECTRUM for gap in walk.gaps) for walk in walks] == [0, 1, 0]
    assert day.window.panel.totals.text().startswith("3 walks")
    fix_a_label(day, walks[0])
    train_and_adopt(day, folder)
    learn_a_device(day)
    exponent = fit_path_loss(day)

    day.press("Ctrl+P")
    day.choose_file(tmp_path / "report.html")
    day.until(lambda: "Saved the report" in day.banner("the report"), timeout_s=180)
    report = (tmp_path / "report.html").read_text()
    for told in (html.escape(SITE), "walk 003", "device gone", f"<td>{exponent:.2f}</td>"):
        assert told in report
    assert "When it was trained" in report
    assert not day.banner("failure")

    day.close()
    window = day.start()
    assert window.workspace.folder == folder
    assert window.workspace.model_path.parent == folder / "models"
    assert "Door camera" in window.workspace.library
    assert day.capture.setup.csi == day.card.source


def plan_the_campaign(day, inside):
    day.press("Ctrl+N")
    dialog = day.dialog()
    day.type(dialog.site, SITE)
    day.type(dialog.inside.text, inside)
    day.type(dialog.points, "2, 4, eight")
    day.click(dialog.accept_button)
    assert "'eight' is not a distance" in dialog.problem.text()
    day.type(dialog.points, "2, 4, 8, 16")
    day.type(dialog.dwell, "1,5")
    day.accept(dialog)
    day.settle()
    assert day.window.panel.name.text() == SITE
    assert Campaign(day.window.workspace.folder).plan.points_m == (2, 4, 8, 16)
    assert day.window.session.annotations.dwell_s == 1.5
    return day.window.workspace.folder


def connect_and_check(day):
    day.click_button("Connect…")
    dialog = day.dialog()
    day.type(dialog.csi.choice.lineEdit(), day.card.source)
    day.type(dialog.analyzer.choice.lineEdit(), day.analyzer.source)
    day.accept(dialog)
    day.settle()
    day.wait_for_data()

    day.click_button("Pre-flight…")
    dialog = day.dialog()
    day.press("PgUp")
    wanted = {"✓  CSI", "✓  Packet rate", "✓  Sweep range", "✓  Write test", "✓  Keys", "✓  Sound"}
    day.until(lambda: wanted <= {name.text() for name, _ in dialog.rows})
    day.click(dialog.cancel_button)
    day.settle()


def take_a_walk(day, *, pull_cable):
    """Press the clicker as the simulated walls come and go, and stop at four annotations."""
    day.record()
    annotations, said = day.window.session.annotations, None
    errands = {3: day.analyzer.unplug, 5: day.analyzer.plug_in} if pull_cable else {}
    while day.capture.elapsed_s < WALK_S:
        truth = Label(int(day.truth.labels.at((now() - day.card.began) % SCENE_S)))
        if truth != said:
            day.press("PgUp" if (said := truth) is Label.LOS else "PgDown")
        if (
            annotations.dwell_left_s(now()) is None
            and 3 * annotations.points_taken < day.capture.elapsed_s
            and annotations.next_m
        ):
            day.press("B")
        if errands and day.capture.elapsed_s > min(errands):
            errands.pop(min(errands))()
        day.wait(0.05)
    day.until(lambda: day.capture.health.spectrum.state is StreamState.LIVE)
    return day.stop()


def fix_a_label(day, walk):
    day.choose_walk(walk.name)
    timeline = day.go_to("Review").page.timeline
    (start_s, boundary_s, label), *_ = (span for span in walk.labels if span[1] > 1.5)
    height = round(timeline.lane(LABEL_LANE).center().y())
    start, end = (QPoint(round(timeline.x_at(s)), height) for s in (boundary_s, boundary_s - 0.6))
    QTest.mousePress(timeline.viewport(), Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(timeline.viewport(), end)
    QTest.mouseRelease(timeline.viewport(), Qt.MouseButton.LeftButton, pos=end)
    day.settle()

    edited = open_walk(walk.path)
    assert edited.labels.at([start_s, boundary_s - 0.3]).tolist() == [label, label.toggled()]
    assert edited.presses.time_s.tolist() == walk.presses.time_s.tolist()


def train_and_adopt(day, folder):
    screen = day.go_to("Train")
    assert len(screen.form.ticked()) == 3
    day.click(screen.train)
    day.until(screen.cancel.isEnabled)
    day.click(screen.cancel)
    day.settle()
    assert not list(folder.glob("models/*"))

    QTest.keyClick(screen.options.effort, Qt.Key.Key_End)
    day.click(screen.train)
    day.until(screen.cancel.isEnabled)
    day.until(screen.train.isEnabled, timeout_s=300)
    assert screen.finished, screen.stage.text()
    assert [row[0] for row in screen.result.scores.rows] == [
        "This model",
        "RSSI threshold",
        "Model in use",
    ]
    day.click(screen.models.use)
    day.settle()
    assert folder / Campaign(folder).plan.model == screen.finished.path


def learn_a_device(day):
    screen = day.go_to("Interference")
    wizard = screen.wizard
    screen.tabs.setCurrentWidget(screen.library)
    day.click(screen.learn)
    day.until(wizard.isVisible)

    def listen(then):
        day.click(wizard.go_on)
        day.until(wizard.go_on.isEnabled)
        day.click(wizard.go_on)
        day.until(lambda: wizard.step.name == then)

    listen(then="ON")
    camera = simulate_sweeps([Placed(EMITTERS["analog camera"], -50)], 30, seed=3)
    switched_on = replace(day.truth, duration_s=30, sweeps=camera, marks=Marks())
    analyzer = day.kit.enter_context(RfExplorer(switched_on, loop=True))
    day.window.recording.connect_to(replace(day.capture.setup, analyzer=analyzer.source))
    day.until(lambda: day.capture.sweeps.power_dbm[-1].max() > -55 and analyzer.sent > 3)
    listen(then="NAME")
    day.type(wizard.name, "Door camera")
    day.click(wizard.go_on)
    day.until(
        lambda: any(each.name == "Door camera" and each.heard for each in screen.heard.list.sources)
    )
    assert screen.library.names.item(0).text() == "Door camera"


def fit_path_loss(day):
    screen = day.go_to("Path loss")
    day.click(screen.all_walks)
    day.until(lambda: screen.result and screen.scope.text().startswith("3 files fitted"))
    assert screen.result.together.span_m == pytest.approx((2, 16))
    return screen.result.together.exponent
