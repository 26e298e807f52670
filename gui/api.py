"""Makes reports in a process of their own, so that the window stays live and a walk records on."""

import asyncio
import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sightwalk.core.walks.catalogue.inputs import Inputs, Skipped


async def in_child(work: Callable[..., Inputs], *arguments: object) -> Inputs:
    from sightwalk.core.system.child import become_background_child

    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), become_background_child)
    try:
        return await asyncio.wrap_future(pool.submit(work, *arguments))
    finally:
        pool.shutdown(wait=False)


def write_report_of(folder: Path, path: Path, missing: Sequence[Skipped] = ()) -> Inputs:
    from sightwalk.gui.report.writing import write_report

    return write_report(folder, path, missing=missing, force=True)


def add_report(folder: Path, missing: Sequence[Skipped]) -> None:
    write_report_of(folder, folder / "report.html", missing)


def write_hand_over(source: Path, target: Path, masked: bool) -> Inputs:
    from sightwalk.core.walks.campaign.handover import hand_over

    return hand_over(source, target, mask_addresses=masked, add_files=add_report).inputs
