"""`sightwalk emulate`: a file, or the simulator, in the wire protocol of an instrument."""

import shlex
import time
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from dataclasses import replace
from math import inf
from pathlib import Path
from threading import Event
from typing import Any

from sightwalk.core.cli.command import Output, positive, tell
from sightwalk.core.errors import InstrumentError
from sightwalk.core.measurements import Walk
from sightwalk.core.radios.atheros.quirks import with_quirks
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Placed, office, simulate_sweeps
from sightwalk.core.simulate.standins.cards import DeviceCard, TcpCard, UdpCard
from sightwalk.core.simulate.standins.playback import PlaybackOptions, StandIn
from sightwalk.core.simulate.standins.rfexplorer import MODELS, RfExplorer
from sightwalk.core.simulate.standins.tinysa import TinySa
from sightwalk.core.system.clock import now
from sightwalk.core.system.network import Address
from sightwalk.core.system.signals import when_asked_to_end
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.wording import count

SIMULATED_S = 120
WAIT_FOR_BOTH_S = 5.0
LINGER_S = 0.5  # closing a pseudo-terminal discards what has not been read
POLL_S = 0.02


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="a walk or log (default: the simulator)")
    add(
        "--csi",
        metavar="TARGET",
        help="udp://HOST:PORT or tcp://HOST:PORT to send to, or a path to make a device at",
    )
    add("--analyzer", metavar="MAKE[:PATH]", help="rfexplorer or tinysa, and its port's path")
    add("--model", choices=MODELS, help="of RF Explorer (default: one that suits the sweeps)")
    add("--loop", action="store_true", help="start again at the end, as the simulator does")
    add("--speed", type=positive(float), default=1.0, metavar="X", help="times real time")
    add("--seconds", type=positive(float), default=inf, metavar="N", help="stop after this long")


def run(arguments: Namespace) -> Output:
    """With no target, play each stream that there is, on loopback UDP and as an RF Explorer."""
    walk = open_walk(arguments.file) if arguments.file else _simulated_walk()
    playing = PlaybackOptions(
        loop=arguments.loop or not arguments.file, speed=arguments.speed, hold=True
    )
    everything = not (arguments.csi or arguments.analyzer)
    ending = Event()
    with when_asked_to_end(ending.set), ExitStack() as stack:
        players: dict[str, StandIn[Any]] = {}
        if arguments.csi or (everything and len(walk.packets)):
            players["csi"] = stack.enter_context(_card(walk, arguments.csi, playing))
        if arguments.analyzer or (everything and (len(walk.sweeps) or not players)):
            analyzer = _analyzer(walk, arguments.analyzer, arguments.model, playing)
            players["analyzer"] = stack.enter_context(analyzer)
        options = " ".join(f"--{name} {shlex.quote(each.source)}" for name, each in players.items())
        tell(f"Playing starts when you run: sightwalk {options}")
        _play(list(players.values()), now() + arguments.seconds, ending)
    data = {name: {"source": each.source, "sent": each.sent} for name, each in players.items()}
    nouns = {"csi": "packet", "analyzer": "sweep"}
    counts = " and ".join(count(each.sent, nouns[name]) for name, each in players.items())
    return Output(f"Played {counts}.", data)


def _simulated_walk() -> Walk:
    walk = simulate_walk(SIMULATED_S, seed=0)
    scene = [*office(), Placed(EMITTERS["analog camera"], -40, walk.marks)]
    packets = with_quirks(walk.packets[:], seed=0)
    return replace(walk, packets=packets, sweeps=simulate_sweeps(scene, SIMULATED_S, seed=0))


def _card(walk: Walk, target: str | None, playing: PlaybackOptions) -> StandIn[Any]:
    if target and "://" not in target:
        return DeviceCard(walk, Path(target), **playing)
    address = Address.parse(target) if target else None
    return (TcpCard if address and address.scheme == "tcp" else UdpCard)(walk, address, **playing)


def _analyzer(
    walk: Walk, target: str | None, model: str | None, playing: PlaybackOptions
) -> StandIn[Any]:
    make, _, port = (target or "rfexplorer").partition(":")
    path = Path(port) if port else None
    if make.lower() == "rfexplorer":
        return RfExplorer(walk, path, model=model, **playing)
    if make.lower() != "tinysa":
        raise InstrumentError(f"No analyzer is called {make!r}. Give rfexplorer or tinysa.")
    if model:
        raise InstrumentError("--model is an RF Explorer's. Leave it out for a tinySA.")
    return TinySa(walk, path, **playing)


def _play(players: list[StandIn[Any]], end: float, ending: Event) -> None:
    """Hold back until someone listens, so that they get all of it."""
    start = inf
    while now() < min(start, end) and not (ending.is_set() or all(p.ready for p in players)):
        if any(player.ready for player in players):
            start = min(start, now() + WAIT_FOR_BOTH_S)
        time.sleep(POLL_S)
    for player in players:
        player.play()
    while now() < end and not ending.is_set():
        if all(player.wait(0) for player in players):
            end = min(end, now() + LINGER_S)
        time.sleep(POLL_S)
