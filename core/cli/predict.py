"""Write a model's verdict for each window of a walk: time_s, p_los and decision (LOS or NLOS)."""

import csv
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path

import numpy as np

from sightwalk.core.cli.output import Output, add_output, positive, tell
from sightwalk.core.cli.train import model_path
from sightwalk.core.errors import MismatchError, NotEnoughDataError
from sightwalk.core.los.card import STARTER_PATH, read_card
from sightwalk.core.los.familiarity import Doubt
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.storage import check_writable, written_whole
from sightwalk.core.walks.opening import find_walks, open_walk


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", type=Path, metavar="PATH", help="a walk or a log; a folder adds a column of names"
    )
    parser.add_argument(
        "--model", type=model_path, default=STARTER_PATH, help="the model (default: the starter)"
    )
    parser.add_argument(
        "--hop", type=positive(int), default=1, metavar="N", help="packets from a row to the next"
    )
    add_output(parser, "CSV", "the table to write")


def run(arguments: Namespace) -> Output:
    check_writable(arguments.output, force=arguments.force)
    card = read_card(arguments.model)
    paths = find_walks([arguments.path])
    named = len(paths) > 1
    doubts, los = np.zeros(len(Doubt), int), 0
    with (
        written_whole(arguments.output, force=arguments.force) as draft,
        draft.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["time_s", "p_los", "decision", *["walk"] * named])
        for path, block in _predictions(paths, arguments.model, arguments.hop):
            numbers = (np.round(v.astype(float), 7).tolist() for v in (block.time_s, block.p_los))
            decisions = np.where(block.los, "LOS", "NLOS").tolist()
            # The leading ./ keeps a spreadsheet from taking any name for a formula.
            names = [repeat(f"./{path.relative_to(arguments.path)}")] if named else []
            table.writerows(zip(*numbers, decisions, *names, strict=False))
            doubts += np.bincount(block.doubt, minlength=len(Doubt))
            los += int(block.los.sum())
        if not (windows := int(doubts.sum())):
            raise NotEnoughDataError(f"No walk in {arguments.path} can be scored. See above.")

    if card.simulated:
        tell("This model has seen only simulation. Train one on your walks before relying on it.")
    for doubt in Doubt:
        if doubt and doubts[doubt]:
            tell(f"{doubts[doubt]:,} of {windows:,} windows: {doubt.note}.")
    return Output(
        f"Wrote {windows:,} windows to {arguments.output}: {los / windows:.0%} LOS.",
        {"output": arguments.output, "windows": windows, "los_share": los / windows},
    )


def _predictions(
    paths: list[Path], model_file: Path, hop: int
) -> Iterator[tuple[Path, Predictions]]:
    """Among several walks, one that cannot be scored is passed over with a warning."""
    from sightwalk.core.los.model import load_model
    from sightwalk.core.los.scoring import predict_blocks

    model = load_model(model_file)
    for path in paths:
        try:
            yield from zip(repeat(path), predict_blocks(model, open_walk(path), hop))
        except (MismatchError, NotEnoughDataError) as error:
            if len(paths) == 1:
                raise
            tell(f"Left out: {error}")
