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
from sightwalk.core.radios.registry import DEFAULT_RADIO, radio_named
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Placed, office, simulate_sweeps
from sightwalk.core.simulate.standins.playback import PlaybackOptions, StandIn
from sightwalk.core.simulate.standins.registry import PORT, STAND_INS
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
        help="udp://HOST:PORT or tcp://HOST:PORT to send to, or [RADIO:]PATH to make a port at",
    )
    add("--radio", choices=STAND_INS, help="to stand in for (default: the file's own)")
    add("--analyzer", metavar="MAKE[:PATH]", help="rfexplorer or tinysa, and its port's path")
    add("--model", choices=MODELS, help="of RF Explorer (default: one that suits the sweeps)")
    add("--loop", action="store_true", help="start again at the end, as the simulator does")
    add("--speed", type=positive(float), default=1.0, metavar="X", help="times real time")
    add("--seconds", type=positive(float), default=inf, metavar="N", help="stop after this long")


def run(arguments: Namespace) -> Output:
    """With no target, play packets in their radio's usual way, and sweeps as an RF Explorer."""
    walk = open_walk(arguments.file) if arguments.file else _simulated_walk()
    playing = PlaybackOptions(
        loop=arguments.loop or not arguments.file, speed=arguments.speed, hold=True
    )
    everything = not (arguments.csi or arguments.analyzer)
    ending = Event()
    with when_asked_to_end(ending.set), ExitStack() as stack:
        players: dict[str, StandIn[Any]] = {}
        if arguments.csi or (everything and len(walk.packets)):
            players["csi"] = stack.enter_context(_radio(walk, arguments, playing))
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
    return replace(walk, sweeps=simulate_sweeps(scene, SIMULATED_S, seed=0))


def _radio(walk: Walk, arguments: Namespace, playing: PlaybackOptions) -> StandIn[Any]:
    """A file whose own radio cannot connect in the way asked for is played as the default's."""
    name, way, place = _target(arguments.csi or "")
    own = STAND_INS.get(walk.info.radio, {})
    fitting = walk.info.radio if own and (way in own or not way) else DEFAULT_RADIO.name
    ways = STAND_INS[name := name or arguments.radio or fitting]
    if way and way not in ways:
        targets = (f"{name}:PATH" if each == PORT else f"{each}://HOST:PORT" for each in ways)
        raise InstrumentError(
            f"No {radio_named(name).instrument} connects that way. Give {' or '.join(targets)}."
        )
    kind = ways[way or next(iter(ways))]
    if not arguments.file:
        walk = replace(walk, packets=kind.with_quirks(walk.packets[:], seed=0))
    stand_in: StandIn[Any] = kind(walk, place, **playing)
    return stand_in


def _target(text: str) -> tuple[str, str, Address | Path | None]:
    """Give the radio that it names, the way in, and the place; each may be left out."""
    if "://" in text:
        return "", (address := Address.parse(text)).scheme, address
    name, _, path = text.partition(":")
    if name.lower() in STAND_INS:
        return (name.lower(), PORT, Path(path)) if path else (name.lower(), "", None)
    return ("", PORT, Path(text)) if text else ("", "", None)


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
