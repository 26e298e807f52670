"""Opening and panning long walks on the Review screen. Needs 7 GB of temporary space.

It draws off screen unless QT_QPA_PLATFORM says otherwise. The starter model scores the walk
in the background, as it does in use.
"""

import asyncio
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import qasync
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from sightwalk.core.charts import Table
from sightwalk.core.los.card import STARTER_PATH
from sightwalk.core.measurements.traces import MARGIN
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.screens.review.screen import ReviewScreen
from sightwalk.gui.services.tasks import Tasks
from sightwalk.gui.services.theme import DARK, apply_theme
from tests.benchmarks.long_walks import CAMPAIGN_S, in_fresh_process, long_walk, peak_mb

PAN_S = 3.0
VIEWS_PER_S = 0.5  # a brisk drag


async def pan(page, width_s):
    """Move the view after each paint, and count the frames whose picture was not all read yet."""
    navigator, timeline = page.navigator, page.timeline
    navigator.show(0, width_s)
    while not timeline.excerpt.suits(navigator.view):
        await asyncio.sleep(0.01)
    paints = Paints(timeline)
    times, unread = [time.perf_counter()], 0
    while (elapsed_s := times[-1] - times[0]) < PAN_S:
        navigator.show(elapsed_s * VIEWS_PER_S * width_s + 0.01, width_s)
        await paints.of_present_view()
        unread += navigator.view[1] > timeline.excerpt.view[1] + MARGIN * width_s
        times.append(time.perf_counter())
    frames_s = np.diff(times)
    return 1 / frames_s.mean(), np.percentile(frames_s, 99), unread


class Paints(QObject):
    def __init__(self, timeline):
        super().__init__()
        self._timeline, self._painted = timeline, asyncio.Event()
        timeline.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):  # noqa: N802
        if (
            event.type() == QEvent.Type.Paint
            and self._timeline.view_s == self._timeline.navigator.view
        ):
            self._painted.set()
        return False

    async def of_present_view(self):
        self._painted.clear()
        await self._painted.wait()


async def review(path):
    screen = ReviewScreen(Tasks())
    screen.set_model(STARTER_PATH)
    screen.resize(1130, 660)
    screen.show()
    await asyncio.sleep(0.2)
    started = time.perf_counter()
    await screen.open(path)
    page = screen.page
    while not page.timeline.excerpt:
        await asyncio.sleep(0.002)
    await asyncio.sleep(0.002)
    screen.repaint()
    size = f"{page.navigator.duration_s:,.0f} s"
    short = page.navigator.duration_s == CAMPAIGN_S
    rows = [(f"Open {size}", f"{time.perf_counter() - started:.2f} s", "about 1 s" * short)]
    for width_s in (30, page.navigator.duration_s / 3):
        rate, slowest_s, unread = await pan(page, width_s)
        scoring = "not yet all scored" if page.predictor.busy else "scored"
        measured = f"{rate:.0f} frames/s, 99% within {slowest_s * 1000:.0f} ms, {unread} unread"
        rows.append((f"Pan {width_s:,.0f} s of {size}, {scoring}", measured, "30 frames/s" * short))
    while page.predictor.busy and time.perf_counter() - started < 30:
        await asyncio.sleep(0.1)
    reached = page.predictor.predictions.time_s[-1] / page.navigator.duration_s
    rows.append((f"Score {size}", f"{reached:.0%} in {time.perf_counter() - started:.0f} s", ""))
    rows.append((f"Peak memory, {size}", f"{peak_mb():.0f} MB", "" if short else "no more"))
    await screen.close_walk()
    return rows


def run_review(path):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    apply_theme(DARK)
    with qasync.QEventLoop(application) as loop:
        return loop.run_until_complete(review(path))


def main():
    rows = []
    for seconds in (CAMPAIGN_S, 10 * CAMPAIGN_S):
        with tempfile.TemporaryDirectory() as folder:
            write_walk(path := Path(folder, "long.h5"), long_walk(seconds))
            rows += in_fresh_process(run_review, path)
    print(Table(["Work", "Measured", "Target"], rows))


if __name__ == "__main__":
    main()
