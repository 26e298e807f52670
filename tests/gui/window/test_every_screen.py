import pytest
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFileDialog, QLineEdit, QPushButton, QToolButton

from sightwalk.core.capture.setup import Setup
from sightwalk.gui.plots.canvas import Canvas
from sightwalk.gui.services.settings import Settings
from sightwalk.gui.widgets.banners import Message
from sightwalk.gui.widgets.basics import holding, label, row
from sightwalk.gui.widgets.scroller import Scroller
from tests.gui.inspection import cut_off, focus_unseen, nameless, parts
from tests.gui.window.tour import Tour, make_long_named_campaign

SMALL, LARGE = QSize(960, 540), QSize(2560, 1440)


@pytest.fixture(scope="module")
def campaign(qapp, tmp_path_factory):
    make_long_named_campaign(folder := tmp_path_factory.mktemp("long names"))
    return folder


def test_on_a_small_display_all_of_it_fits_has_a_name_and_shows_the_focus(technician, campaign):
    faults = []
    for name, shown in Tour(technician, campaign, SMALL):
        found = cut_off(shown)
        if not isinstance(shown, QFileDialog):  # whose controls are Qt's
            found += nameless(shown) + focus_unseen(shown)
        window = technician.window
        whole = window.screens.currentWidget() if shown is window else shown.findChild(Scroller)
        # Under banners, a table of stops or a table of fits, there is no room for the rest.
        may_scroll = window.banners.isVisible() or name.startswith(("Map stops", "Path loss"))
        if whole and whole.verticalScrollBar().maximum() and not may_scroll:
            found.append("scrolls")
        if shown.size().boundedTo(SMALL) != shown.size():
            found.append(f"takes {shown.size().toTuple()}")
        faults += [f"{name}: {fault}" for fault in found]
    assert not faults, "\n".join(faults)


def test_on_a_large_display_in_sunlight_the_plots_take_the_room(technician, campaign):
    (settings := Settings()).put("sunlight", True)
    settings.save()
    faults, shares = [], {}
    for name, shown in Tour(technician, campaign, LARGE):
        faults += [f"{name}: {fault}" for fault in cut_off(shown)]
        if plots := [each for each in parts(shown) if isinstance(each, Canvas)]:
            area = sum(each.width() * each.height() for each in plots)
            shares[name] = area / (shown.width() * shown.height())
        if name == "Review route":
            page = shown.screens.review.page
            assert page.timeline.width() > page.route.width()
    assert not faults, "\n".join(faults)
    assert len(shares) > 12
    assert {name: share for name, share in shares.items() if share < 0.3} == {}


def test_the_inspection_finds_each_kind_of_fault(technician):
    window = technician.start()
    cramped, field, flat = label("Too long for its room"), QLineEdit(), QPushButton("Flat")
    cramped.setFixedWidth(30)
    flat.setStyleSheet("QPushButton, QPushButton:focus { border: none; padding: 5px; }")
    window.setCentralWidget(holding(row(window.takeCentralWidget(), cramped, field, flat)))
    technician.wait(0.1)
    assert any("Too long" in fault for fault in cut_off(window))
    assert (len(nameless(window)), len(focus_unseen(window))) == (1, 1)


def test_an_alarm_stays_in_view_above_newer_banners(technician):
    window = technician.start_campaign()
    window.resize(SMALL)
    window.banners.post("disk", Message("The disk is full.", problem=True, dismissible=False))
    for number in range(6):
        window.banners.post(str(number), Message(f"Notice {number}"))
    technician.wait(0.1)
    labels = window.banners.findChildren(type(label()))
    in_view = sorted((each for each in labels if not each.visibleRegion().isEmpty()), key=_top)
    assert [each.text() for each in in_view[:2]] == ["⚠  The disk is full.", "Notice 5"]
    assert window.size() == SMALL


def _top(widget):
    return widget.mapTo(widget.window(), widget.rect().topLeft()).y()


def test_hiding_the_list_of_walks_gives_the_screen_its_room_until_it_is_shown(technician):
    technician.start_campaign()
    technician.press("Ctrl+B")
    technician.close()
    window = technician.start()
    technician.wait(0.1)
    assert window.screens.width() > window.width() - 20
    technician.press("Ctrl+B")
    technician.wait(0.1)
    assert window.panel.width() >= 184


def test_pre_flight_keeps_all_its_advice_when_everything_fails(technician, tmp_path):
    window = technician.start_campaign(Setup("udp://127.0.0.1:0", str(tmp_path / "no such port")))
    window.resize(SMALL)
    window.recording.check_and_record()
    dialog = technician.dialog()
    technician.wait(1.2)  # it has checked again
    assert sum(name.text().startswith("✕") for name, _ in dialog.rows) >= 2
    assert dialog.height() <= SMALL.height()
    assert cut_off(dialog) == []
    assert dialog.findChild(Scroller).verticalScrollBar().maximum() == 0


def test_the_file_dialogs_buttons_show_their_arrows_in_the_dark(technician):
    window = technician.start_campaign()
    window.tasks.start(window.campaign_actions.choose_walk())
    dialog = technician.dialog()
    picture = dialog.findChild(QToolButton, "toParentButton").grab().toImage()
    inside = [picture.pixelColor(x, y).lightness() for x in range(5, 22) for y in range(5, 22)]
    assert max(inside) - min(inside) > 120
    dialog.reject()
