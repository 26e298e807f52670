"""The demo's building: a simulated campaign, and simulated instruments to add to it."""

import asyncio
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from sightwalk.core.capture.setup import Setup
from sightwalk.core.interference.library import REFERENCE_S, Library
from sightwalk.core.interference.library_file import save_library
from sightwalk.core.measurements import MarksFrom, Walk
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Placed, office, simulate_sweeps
from sightwalk.core.simulate.standins.cards import UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.system.clock import now
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.widgets.banners import Message
from sightwalk.gui.window.main_window import Window

_WELCOME = (
    "A simulated technician is walking. Press Record, then Space to label and B now and then to "
    "mark the distance, which here fills itself in. The camera stands by the transmitter, so "
    "distances can be from either."
)
_SITE = "Demo office"
_WALK_S, _LIVE_S = 60, 120
# A walk is fitted for one source, even where two stand together.
_MARKS_FROM = (MarksFrom(),) * 3 + (MarksFrom("Analog camera"),) * 3
_LEARNED = ("analog camera", "bluetooth", "microwave oven")


def sample_walk(seconds: float, seed: int) -> Walk:
    """A camera stands by the transmitter, an oven runs for a while, and later an unknown shows."""
    walk = simulate_walk(seconds, seed=seed)
    scene = [
        *office(),
        Placed(EMITTERS["analog camera"], -38, walk.marks),
        Placed(EMITTERS["bluetooth"], -66),
        Placed(EMITTERS["microwave oven"], -62, start_s=20, end_s=50),
        Placed(EMITTERS["cordless phone"], -64, start_s=70, end_s=110),
    ]
    info = replace(walk.info, site=_SITE, started_utc=datetime.now(UTC))
    return replace(walk, sweeps=simulate_sweeps(scene, seconds, seed=seed), info=info)


def make_campaign(folder: Path) -> None:
    """Fill a new or empty folder. One that holds anything is left as it is."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        return
    campaign = Campaign(folder)
    campaign.update(
        site=_SITE,
        channel=6,
        transmitter_height_m=2.0,
        receiver_height_m=1.2,
        nlos_rule="NLOS when a wall or my own body is between the two antennas.",
    )
    for seed, marks_from in enumerate(_MARKS_FROM, 1):
        walk = sample_walk(_WALK_S, seed)
        info = replace(walk.info, marks_from=marks_from)
        write_walk(campaign.next_walk_path(), replace(walk, info=info))
    background = simulate_sweeps(office(), REFERENCE_S, seed=0)
    library = Library().with_background(background, simulated=True)
    for seed, name in enumerate(_LEARNED):
        sweeps = simulate_sweeps([Placed(EMITTERS[name], -45)], REFERENCE_S, seed=seed)
        library = library.with_device(name.capitalize(), sweeps, simulated=True)
    save_library(campaign.library_path, library)


async def begin_demo(window: Window, folder: Path, running: ExitStack) -> None:
    """Play a walk for ever over loopback UDP and a pseudo-terminal, as real instruments would."""
    await asyncio.to_thread(make_campaign, folder)
    walk = await asyncio.to_thread(sample_walk, _LIVE_S, seed=0)
    card = running.enter_context(UdpCard(walk, loop=True))
    analyzer = running.enter_context(RfExplorer(walk, loop=True))
    capture, annotations, began = window.session.capture, window.session.annotations, now()

    def follow_walker() -> None:
        if capture.setup.simulated:
            annotations.suggest(round(float(walk.marks.distance_at((now() - began) % _LIVE_S)), 1))

    annotations.set_steady(True, began)
    capture.health_changed.connect(follow_walker)
    await window.begin(folder, Setup(card.source, analyzer.source, simulated=True))
    window.banners.post("notice", Message(_WELCOME))
