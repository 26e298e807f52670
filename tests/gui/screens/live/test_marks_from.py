"""Saying what the distances are measured from, at the real window."""

from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import MarksFrom
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.widgets.choices import ANOTHER, TRANSMITTER
from tests.gui.technician import office_walk


def test_it_is_the_link_until_another_is_chosen_and_is_then_remembered(technician):
    technician.start_with_card(analyzer=True)
    choice = technician.live.controls.marks_from
    assert choice.currentText() == TRANSMITTER
    technician.record()
    technician.until(lambda: technician.capture.health.storage.bytes_written > 20_000)
    info = technician.stop().info
    assert (info.marks_from, info.radio) == (MarksFrom(), "atheros")

    technician.record()
    technician.pick(choice, "Bluetooth")
    fit = technician.window.session.fit
    technician.until(lambda: fit.walk and fit.walk.source == "Bluetooth")
    assert technician.stop().info.marks_from == MarksFrom("Bluetooth")

    setup = technician.capture.setup
    technician.close()
    technician.start_campaign(setup)
    assert technician.live.controls.marks_from.currentText() == "Bluetooth"
    (other := technician.folder.with_name("other")).mkdir()
    technician.finish(technician.window.campaign_actions.open_campaign(other))
    assert technician.live.controls.marks_from.currentText() == TRANSMITTER


def test_with_no_card_it_is_never_the_link_and_pre_flight_takes_a_name(technician):
    analyzer = technician.kit.enter_context(RfExplorer(office_walk(), loop=True))
    technician.start_campaign(Setup("", analyzer.source))
    choice = technician.live.controls.marks_from
    assert choice.currentIndex() == -1
    assert not choice.model().index(choice.findText(TRANSMITTER), 0).flags()

    technician.click_button("Pre-flight…")
    preflight = technician.dialog()
    assert "!  Distances" in [name.text() for name, _ in preflight.rows]
    technician.pick(preflight.marks_from, ANOTHER)
    technician.until(lambda: technician.dialog() is not preflight)
    naming = technician.dialog()
    technician.type(naming.focusWidget(), " Door  <camera>")
    technician.accept(naming)
    technician.until(lambda: choice.currentText() == "Door <camera>")
    technician.accept(preflight)
    technician.until(lambda: technician.capture.walking)
    assert technician.stop().info.marks_from == MarksFrom("Door <camera>")


def test_review_corrects_it_with_undo_and_leaves_the_note_and_exclusion(technician):
    technician.folder.mkdir()
    write_walk(path := technician.folder / "hall.h5", office_walk())
    Campaign(technician.folder).annotate(path, "By the lift")
    Campaign(technician.folder).exclude(path)
    before = open_walk(path).info.marks_from
    technician.start_campaign()
    technician.choose_walk("hall")
    choice = technician.go_to("Review").page.header.marks_from

    for act, expected in [
        (lambda: technician.pick(choice, "Bluetooth"), MarksFrom("Bluetooth")),
        (lambda: technician.press("Ctrl+Z"), before),
        (lambda: technician.press("Ctrl+Y"), MarksFrom("Bluetooth")),
    ]:
        act()
        technician.settle()
        assert open_walk(path).info.marks_from == expected
        assert (choice.currentText() == "Bluetooth") == (expected != before)

    technician.close()
    entry = Campaign(technician.folder).entry(path)
    assert entry.info.marks_from == MarksFrom("Bluetooth")
    assert (entry.note, entry.excluded) == ("By the lift", True)
