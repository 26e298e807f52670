"""The real window on an X display, recording simulated instruments with both models running.

Keys come from xdotool. The stand-ins and the X server are not counted as Sightwalk's processes.
SIGHTWALK_BASELINE may name the Python of another version, to set its cost beside ours.
"""

import asyncio
import multiprocessing
import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from sightwalk.core.capture.setup import Setup
from sightwalk.core.charts import Table
from sightwalk.core.live.annotations import Action
from sightwalk.core.simulate import demo_floor
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.system.clock import now
from sightwalk.core.system.network import free_loopback_address
from sightwalk.core.walks.opening import open_walk
from sightwalk.gui.main import limit_blas_threads
from tests.benchmarks import live_program
from tests.benchmarks.display import virtual_display
from tests.benchmarks.flood import flooding
from tests.benchmarks.long_walks import in_fresh_process

WATCHED_S, FLOOD_S, FLOOD_HZ = 30, 60, 5000
FILLING_S = 30  # until the plots are full


def play_instruments(sources):
    from sightwalk.core.simulate.standins.cards import UdpCard
    from sightwalk.gui.window.demo import live_walk

    walk = live_walk(seed=11)
    with UdpCard(walk, loop=True) as card, RfExplorer(walk, loop=True) as analyzer:
        sources.send((card.source, analyzer.source))
        sources.recv()


@contextmanager
def instruments():
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    (process := context.Process(target=play_instruments, args=(theirs,))).start()
    try:
        yield ours.recv()
    finally:
        ours.send("stop")
        process.join()


class Watch:
    """Notes when the waterfalls finish painting, and how long each key took to reach the tile."""

    def __init__(self, window):
        self.window, self.frames_s, self.keys_s = window, [], []
        timeline, tile = window.screens.live.timeline, window.screens.live.my_label
        self._after(timeline, lambda: self.frames_s.append(time.perf_counter()))
        self._after(tile, lambda: setattr(self, "_tile_s", time.perf_counter()))
        press = window.session.annotations.press

        def timed_press(label, at):
            pressed_s = time.perf_counter() - (now() - at)
            press(label, at)
            self.keys_s.append(self._tile_s - pressed_s)

        window.session.annotations.press = timed_press

    @staticmethod
    def _after(widget, note):
        paint = widget.paintEvent
        widget.paintEvent = lambda event: (paint(event), note())[0]

    def cpu_s(self):
        family = psutil.Process(), psutil.Process(self.window.session.capture.pid)
        return sum(sum(each.cpu_times()[:2]) for each in family)

    def step(self, point):
        """Mark a distance or, on the Map, a turn of the route."""
        annotations = self.window.session.annotations
        if self.window.screens.live.isVisible():
            annotations.suggest(2 + 3 * (point % 5))
            annotations.act(Action.NEXT_POINT, now())
        else:
            annotations.place(*demo_floor.ROUND[point % len(demo_floor.ROUND)], now())

    async def over(self, seconds, *, keys=True):
        self.frames_s.clear()
        self.keys_s.clear()
        cpu_s, began_s = self.cpu_s(), time.perf_counter()
        presses = ["key", "--delay", "0", "space", "sleep", "0.437"] * int(keys * 2 * seconds)
        typist = psutil.Popen(["xdotool", "mousemove", "600", "400", *presses])
        for point in range(seconds // 3):
            self.step(point)
            await asyncio.sleep(3)
        typist.wait()
        self.cores = (self.cpu_s() - cpu_s) / (time.perf_counter() - began_s)

    def rows(self, when, *, targets):
        steps_ms, keys_ms = 1000 * np.diff(self.frames_s), 1000 * np.array(self.keys_s)
        keys = f"median {np.median(keys_ms):.0f} ms, worst {keys_ms.max():.0f} ms of {len(keys_ms)}"
        return [
            [f"{when}: frames", f"{1000 / steps_ms.mean():.1f}/s", "30/s" * targets],
            [f"{when}: frames within 50 ms", f"{(steps_ms <= 50).mean():.1%}", "99%" * targets],
            [f"{when}: key to label", keys, "50 ms"],
            *self.cost_rows(f"{when}, a key every half second"),
        ]

    def cost_rows(self, when):
        times_s = np.array([at for at, _ in self.window.session.line_of_sight.verdicts])
        steps_ms = 1000 * np.diff(times_s[times_s > now() - WATCHED_S])
        verdicts = f"{1000 / steps_ms.mean():.1f}/s, at most {steps_ms.max():.0f} ms apart"
        return [
            [f"{when}: processor", f"{self.cores:.2f} cores", ""],
            [f"{when}: verdicts", verdicts, "Never 1 s apart"],
        ]


async def measure(window, folder, csi, analyzer, rows):
    try:
        window.workspace.learning.stop()
        await window.begin(folder, Setup(csi, analyzer, simulated=True), record=True)
        window.activateWindow()
        session, watch = window.session, Watch(window)
        session.annotations.set_steady(True, now())
        await watch.over(FILLING_S, keys=False)
        assert session.line_of_sight.verdicts
        assert session.interferers.on_air.detection
        assert session.fit.so_far.chart
        await watch.over(WATCHED_S)
        rows += watch.rows("100 packets/s", targets=True)
        rows += await other_screens(window, watch)
        window.showMinimized()
        await watch.over(WATCHED_S // 2, keys=False)
        assert window.isMinimized()
        rows.append(["100 packets/s: processor, minimised", f"{watch.cores:.2f} cores", "0.2"])
        window.showMaximized()
        window.activateWindow()
        rows += await flood(window, watch, analyzer)
    finally:
        window.closing.set()


async def other_screens(window, watch):
    from sightwalk.gui.screens.tabs import INTERFERENCE, LIVE, MAP

    screens, rows = window.screens, []
    screens.setCurrentIndex(INTERFERENCE)
    await watch.over(WATCHED_S, keys=False)
    rows += watch.cost_rows("Interference screen")
    screens.setCurrentIndex(MAP)
    screens.map.locate.setChecked(True)
    await watch.over(WATCHED_S, keys=False)
    assert screens.map.shown.location
    assert not watch.frames_s
    rows += watch.cost_rows("Map screen, locating")
    screens.setCurrentIndex(LIVE)
    await watch.over(WATCHED_S, keys=False)
    return [*rows, *watch.cost_rows("Live again, with those two hidden")]


async def flood(window, watch, analyzer):
    capture, source = window.session.capture, str(free_loopback_address("udp"))
    window.recording.stop()
    window.recording.connect_to(Setup(source, analyzer, simulated=True))
    await asyncio.sleep(3)
    await window.recording.record()
    await asyncio.sleep(1)
    with flooding(source, FLOOD_HZ * FLOOD_S) as sent:
        await asyncio.sleep(3)
        await watch.over(FLOOD_S - 3)
        scored = np.isfinite(
            [each.p_los for _, each in window.session.line_of_sight.verdicts]
        ).sum()
        await asyncio.wrap_future(sent)
    await asyncio.sleep(1)
    assert scored > 50
    lost = sent.result() - len(open_walk(capture.path, recover=False).packets)
    when = f"{FLOOD_HZ:,} packets/s of 3x3x56"
    return [
        [f"{when}: lost", f"{lost} of {sent.result():,}", "0"],
        *watch.rows(when, targets=False),
    ]


def watch_window():
    from sightwalk.gui.application import run_window
    from sightwalk.gui.services.settings import Settings
    from sightwalk.gui.window.demo import make_campaign

    rows = []
    with virtual_display(), TemporaryDirectory() as name, instruments() as sources:

        async def opening(window):
            sys.excepthook = sys.__excepthook__
            make_campaign(folder := Path(name))
            await measure(window, folder, *sources, rows)

        run_window(Settings(), opening)
    return rows


def program_costs():
    """Give each version the same instruments and keys, and count all of its processes."""
    runs = {"mains": (sys.executable, False), "battery": (sys.executable, True)}
    if baseline := os.environ.get("SIGHTWALK_BASELINE"):
        runs["baseline"] = baseline, False
    costs = {}
    for name, (python, on_battery) in runs.items():
        with virtual_display(), TemporaryDirectory() as folder, instruments() as sources:
            live_program.make_campaign(python, campaign := Path(folder))
            with live_program.recording(python, campaign, *sources, on_battery=on_battery) as run:
                run.walk(FILLING_S)
                costs[name] = run.walk(2 * WATCHED_S)
    return costs


def cost_rows(costs):
    rows = []
    targets = {"mains": "0.5x at 30 frames/s", "battery": "0.33x at 15 frames/s", "baseline": ""}
    for name, (cores, frames_hz) in costs.items():
        measured = f"{cores:.3f} cores at {frames_hz:.1f} frames/s"
        if "baseline" in costs and name != "baseline":
            measured += f", {cores / costs['baseline'].cores:.2f}x"
        rows.append([f"100 packets/s: all processes, {name}", measured, targets[name]])
    return rows


def main():
    """The argument `cost` or `window` runs that half alone."""
    limit_blas_threads()
    chosen, rows = sys.argv[1:] or ["cost", "window"], []
    if "cost" in chosen:
        rows += cost_rows(program_costs())
    if "window" in chosen:
        rows += in_fresh_process(watch_window)
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
