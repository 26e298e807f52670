from sightwalk.core.live.controller import WalkPhase
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.gui.services.workspace import campaigns_folder
from tests.gui.technician import office_walk


def test_one_button_leads_to_a_first_walk_and_the_next_start_carries_on(technician):
    card = technician.kit.enter_context(UdpCard(office_walk(), loop=True))
    window = technician.start()
    technician.press("Space")  # the button has the focus
    technician.type((plan := technician.dialog()).site, "Plant 2")
    technician.accept(plan)
    (connect := technician.dialog()).csi.choice.setEditText(card.source)
    technician.accept(connect)
    preflight = technician.dialog()
    technician.until(lambda: preflight.accept_button.text() == "Record")
    technician.accept(preflight)
    technician.until(lambda: technician.capture.phase is WalkPhase.RECORDING)
    assert not window.welcome.isVisible()
    technician.wait(0.5)
    walk = technician.stop()
    assert walk.path == campaigns_folder() / "Plant 2" / "walk 001.h5"
    assert len(walk.packets)

    technician.close()
    window = technician.start()
    assert technician.live.isVisible()
    assert window.workspace.campaign.name == "Plant 2"


def test_the_demo_is_one_click_away_and_nothing_real_goes_into_its_hidden_folder(technician):
    window = technician.start()
    technician.click(window.welcome.demo)
    technician.wait_for_data()
    technician.settle()
    assert technician.live.isVisible()
    assert window.connect_bar.badge.isVisible()
    assert len(window.workspace.entries) == 6

    technician.press("Ctrl+N")
    dialog = technician.dialog()
    assert dialog.inside.path == campaigns_folder()
    dialog.reject()
    technician.press("Ctrl+Shift+H")
    dialog = technician.dialog()
    assert dialog.target.path.parent == campaigns_folder()
    dialog.reject()

    technician.close()
    window = technician.start()
    assert window.welcome.isVisible()
    assert window.workspace.campaign is None
