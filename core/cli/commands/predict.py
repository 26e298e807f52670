"""Write a model's verdict for each window of a walk: time_s, p_los and decision (LOS or NLOS)."""

import csv
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path

import numpy as np

from sightwalk.core.cli.command import Output, add_output, positive, tell
from sightwalk.core.los.card import STARTER_PATH, model_path
from sightwalk.core.los.data.training_range import Doubt, doubt_notes
from sightwalk.core.los.model import load_model
from sightwalk.core.los.predictions import Predictions
from sightwalk.core.los.scoring import predict_each
from sightwalk.core.storage import check_writable, written_whole
from sightwalk.core.walks.opening import open_walks

_BLOCK_ROWS = 4096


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
    model = load_model(arguments.model)
    selection, named = open_walks(arguments.path), arguments.path.is_dir()
    doubts, los = np.zeros(len(Doubt), int), 0
    with (
        written_whole(arguments.output, force=arguments.force) as draft,
        draft.open("w", newline="", encoding="utf-8", errors="replace") as file,
    ):
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["time_s", "p_los", "decision", *["walk"] * named])
        for walk, found in predict_each(model, selection, arguments.hop):
            # The leading ./ keeps a spreadsheet from taking any name for a formula.
            names = [f"./{os.path.relpath(walk.path or '', arguments.path)}"] if named else []
            table.writerows(_rows(found, names))
            doubts += np.bincount(found.doubt, minlength=len(Doubt))
            los += int(found.los.sum())

    windows, notes = int(doubts.sum()), doubt_notes(doubts)
    if model.card.simulated:
        tell("This model has seen only simulation. Train one on your walks before relying on it.")
    tell(*notes)
    return Output(
        f"Wrote {windows:,} windows to {arguments.output}: {los / windows:.0%} LOS.",
        {
            "output": arguments.output,
            "windows": windows,
            "los_share": los / windows,
            "notes": notes,
        },
        inputs=selection.inputs,
    )


def _rows(found: Predictions, names: list[str]) -> Iterator[tuple[object, ...]]:
    for start in range(0, len(found), _BLOCK_ROWS):
        block = found[start : start + _BLOCK_ROWS]
        numbers = (np.round(v.astype(float), 7).tolist() for v in (block.time_s, block.p_los))
        decisions = np.where(block.los, "LOS", "NLOS").tolist()
        yield from zip(*numbers, decisions, *map(repeat, names), strict=False)
