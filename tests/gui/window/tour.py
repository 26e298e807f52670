"""A way through every screen and dialog, in a campaign whose names are all too long."""

import shutil

from PySide6.QtWidgets import QTabWidget

from sightwalk.core.capture.setup import Setup
from sightwalk.core.interference.library_file import load_library, save_library
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.gui.screens.tabs import NAMES
from sightwalk.gui.widgets.banners import Message
from sightwalk.gui.window.demo import make_campaign
from tests.gui import plans
from tests.gui.screens.map.surveyor import Surveyor
from tests.gui.technician import office_walk

WALK = "Second floor, from the lifts in the north wing to the server room and back again"
DEVICE = "Baby monitor in the far corner of the ward, by the window"


def make_long_named_campaign(folder):
    make_campaign(folder)
    campaign = Campaign(folder)
    campaign.update(site="Universitaetsklinikum_Nordfluegel_Zweites_Obergeschoss_Station_14")
    campaign.rename(folder / "walk 003.h5", WALK)
    library = load_library(campaign.library_path).renamed("Video sender", DEVICE)
    save_library(campaign.library_path, library, force=True)
    (folder / "broken.h5").write_bytes(b"not a walk")


class Tour:
    """Each leg yields a name, and the window or dialog that is then showing."""

    def __init__(self, technician, campaign, size):
        self._technician, self._campaign, self._size = technician, campaign, size

    def __iter__(self):
        technician = self._technician
        self.window = window = technician.start()
        window.resize(self._size)
        yield from self._seen("first start")
        technician.folder.mkdir()
        technician.finish(window.campaign_actions.open(technician.folder))
        yield from self._screens("empty")

        shutil.copytree(self._campaign, folder := technician.folder.with_name("full"))
        technician.finish(window.campaign_actions.open(folder))
        card = technician.kit.enter_context(UdpCard(office_walk(), loop=True))
        analyzer = technician.kit.enter_context(RfExplorer(office_walk(), loop=True))
        window.recording.connect_to(Setup(card.source, analyzer.source, simulated=True))
        technician.wait_for_data()
        self._go_to("Live")
        yield from self._seen("Live")
        yield from self._dialogs()
        yield from self._pages()
        technician.go_to("Live")
        technician.record()
        self._post_banners()
        yield from self._screens("recording")
        technician.go_to("Live")
        technician.stop()
        yield from self._seen("saved")

    def _post_banners(self):
        banners, offers = self.window.banners, {"Record there from now on": print, "Review": print}
        banners.post(
            "notice", Message(f"{WALK} is saved. {'It has one fault. ' * 9}", False, offers)
        )
        for topic in ("failure", "campaign"):
            banners.post(topic, Message(f"Cannot read {self._campaign / WALK}. Plug it in.", True))

    def _seen(self, name, widget=None):
        self._technician.wait(0.15)  # a layout passes upward one turn of the loop at a time
        yield name, widget or self.window

    def _go_to(self, name):
        """By its key, since a click on a tab puts the banners away."""
        self._technician.press(f"Ctrl+{NAMES.index(name) + 1}")
        self._technician.settle()
        screen = getattr(self.window.screens, name.lower().replace(" ", "_"))
        self._technician.until(lambda: name != "Map" or screen.up_to_date)
        return screen

    def _screens(self, state):
        for name in NAMES:
            self._go_to(name)
            yield from self._seen(f"{state} {name}")

    def _tabs(self, name, within):
        tabs = within.findChild(QTabWidget)
        for index in reversed(range(tabs.count())):
            tabs.setCurrentIndex(index)
            yield from self._seen(f"{name} {tabs.tabText(index)}", within.window())

    def _pages(self):
        technician, workspace = self._technician, self.window.workspace
        fits = self._go_to("Path loss")
        yield from self._seen("Path loss")
        workspace.select([workspace.folder / f"{WALK}.h5"])
        technician.settle()
        fits.group.show()  # as it does for walks of two radios
        yield from self._seen("Path loss of one walk")
        train = self._go_to("Train")
        yield from self._tabs("Train", train)
        page = self._go_to("Review").page
        yield from self._seen("Review route")
        technician.click(page.header.verdicts)
        yield from self._seen("Review verdicts")

        screen = self._go_to("Interference")
        screen.source.setCurrentIndex(1)
        technician.settle()
        yield from self._tabs("Interference", screen)
        screen.heard.list.choose(DEVICE)
        technician.click(screen.heard.hunt)
        technician.settle()
        yield from self._seen("Interference hunt")
        screen.learn.click()
        yield from self._seen("Interference learning")
        technician.click_button("Cancel", screen.wizard)

        screen = self._go_to("Map")
        screen.locate.setChecked(True)
        Surveyor(technician).drawn()
        yield from self._seen("Map location")
        screen.table.setChecked(True)
        Surveyor(technician).drawn()
        yield from self._seen("Map stops")
        screen.table.setChecked(False)

    def _dialogs(self):
        technician, window = self._technician, self.window
        actions, start = window.campaign_actions, window.tasks.starter
        plan = technician.folder / f"{WALK}.pdf"
        plans.write_pdf(plan, ("red", "blue"))
        train, menu = self._go_to("Train"), self._go_to("Map").plan_menu
        window.workspace.select([window.workspace.folder / f"{WALK}.h5"])
        for name, opening in {
            "new campaign": start(actions.new_campaign),
            "details": start(actions.edit_plan),
            "hand over": start(actions.hand_over),
            "report": start(actions.report),
            "connect": start(window.choose_instruments),
            "pre-flight": window.recording.check_and_record,
            "keys": start(window.choose_keys),
            "help": start(window.show_help),
            "rename": window.panel.rename.trigger,
            "delete": window.panel.delete.trigger,
            "skipped": window.panel.skipped.click,
            "training options": train.options.open,
            "load a plan": start(lambda: menu.load(plan)),
            "scale": start(menu.rescale),
            "grid": start(menu.add_grid),
        }.items():
            opening()
            dialog = technician.dialog()
            if name == "load a plan":
                Surveyor(technician).plan_dialog()
            if dialog.findChild(QTabWidget):
                yield from self._tabs(name, dialog)
            else:
                yield from self._seen(name, dialog)
            if name in {"new campaign", "load a plan"}:
                dialog.accept()  # which it refuses
                yield from self._seen(f"{name} refused", dialog)
            dialog.reject()
            technician.settle()
        window.workspace.select([])
