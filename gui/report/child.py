"""Makes reports in a process of their own, so that the window stays live and a walk records on."""

import asyncio
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


async def in_child(work: Callable[..., None], *arguments: object) -> None:
    from sightwalk.core.system.priority import become_background_child

    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), become_background_child)
    try:
        await asyncio.wrap_future(pool.submit(work, *arguments))
    finally:
        pool.shutdown(wait=False)


def write_report_of(folder: Path, path: Path) -> None:
    from sightwalk.gui.report.writing import write_report

    write_report(folder, path, force=True)


def add_report(folder: Path) -> None:
    write_report_of(folder, folder / "report.html")


def write_hand_over(source: Path, target: Path, masked: bool) -> None:
    from sightwalk.core.walks.handover import hand_over

    hand_over(source, target, mask_addresses=masked, add_files=add_report)
