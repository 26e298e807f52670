import asyncio
import multiprocessing

import pytest

from sightwalk.core.progress import watched
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.api import hand_over, in_child, report


def test_a_cancelled_hand_over_leaves_no_process_and_no_draft(tmp_path):
    (campaign := tmp_path / "campaign").mkdir()
    write_walk(campaign / "a.h5", simulate_walk(5, seed=1))

    async def cancel_once_begun():
        task = asyncio.create_task(in_child("The hand-over", hand_over, campaign, tmp_path / "out"))
        while not task.done() and not any(tmp_path.glob(".*/**/a.h5")):
            await asyncio.sleep(0.01)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_once_begun())
    assert list(tmp_path.iterdir()) == [campaign]
    assert "the hand-over" not in [each.name for each in multiprocessing.active_children()]


def test_a_childs_progress_reaches_its_parents_watcher(tmp_path):
    write_walk(tmp_path / "a.h5", simulate_walk(5, seed=1))
    stages = []
    with watched(lambda stage, _: stages.append(stage)):
        asyncio.run(in_child("The report", report, tmp_path / "a.h5", tmp_path / "a.html"))
    assert "Drawing the report" in stages
