"""Train a line-of-sight model on labelled walks, and score it on walks held out."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from sightwalk.core.cli.command import Output, add_output, add_paths, add_plot, positive, tell
from sightwalk.core.errors import MismatchError, SightwalkError, explain
from sightwalk.core.los.card import model_of, model_path, read_card
from sightwalk.core.los.comparison import ModelComparison
from sightwalk.core.los.evaluation.metrics import Scores
from sightwalk.core.los.evaluation.results import Evaluation, SubsetScores, Unscored
from sightwalk.core.los.options import ARCHITECTURES, TrainingOptions
from sightwalk.core.los.progress import Progress, ProgressCallback
from sightwalk.core.los.record.keeping import update_record
from sightwalk.core.storage import check_writable
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE
from sightwalk.core.walks.opening import open_walks

_PRINT_EVERY_S = 2


def add_arguments(parser: ArgumentParser) -> None:
    add_paths(parser)
    add_output(parser, "MODEL", "the model file to write")
    add_training_options(parser)
    parser.add_argument(
        "--from",
        dest="start_from",
        type=model_path,
        metavar="MODEL",
        help="go on from this model, or from `starter`",
    )
    parser.add_argument(
        "--against",
        type=model_path,
        metavar="MODEL",
        help="say whether the new model is better than this (default: that of --from, or else the "
        "campaign's)",
    )
    add_plot(parser)


def run(arguments: Namespace) -> Output:
    check_writable(arguments.output, force=arguments.force)
    options = training_options(arguments)
    if arguments.start_from:
        _check_start(arguments)
    in_use = _model_in_use(arguments)
    walks = open_walks(arguments.paths)
    _keep_track_records(walks.inputs.used)

    from sightwalk.core.los.training import train

    start = arguments.start_from
    trained = train(walks, options, in_use=in_use, start_from=start, on_progress=progress_printer())
    trained.model.save(arguments.output, force=arguments.force)
    card, evaluation = trained.model.card, trained.evaluation
    data = {
        "model": arguments.output,
        "architecture": card.architecture,
        "window": card.rule.packets,
        "radios": card.radios,
        "comparison": _comparison_data(trained.comparison),
    }
    verdict = f"{trained.comparison}\n" if trained.comparison else ""
    return Output(
        f"{evaluation}\n{verdict}Wrote {arguments.output}: {card.summary}.",
        data | evaluation_data(evaluation),
        trained.figures(),
        inputs=trained.inputs,
    )


def _model_in_use(arguments: Namespace) -> Path | None:
    """A campaign whose own model is lost or damaged can still be trained on."""
    named: Path | None = arguments.against or arguments.start_from
    if named:
        read_card(named)
        return named
    folder, *others = arguments.paths
    if not others and (folder / CAMPAIGN_FILE).is_file():
        with suppress(SightwalkError, OSError):
            read_card(own := model_of(Campaign(folder)))
            return own
    return None


def _keep_track_records(files: Iterable[Path]) -> None:
    """Test each campaign's model on its new walks: the new model cannot be, and takes this over."""
    for folder in dict.fromkeys(Campaign.of(file).folder for file in files):
        if (folder / CAMPAIGN_FILE).is_file():
            try:
                update_record(folder, model_of(Campaign(folder)))
            except (SightwalkError, OSError) as error:
                tell(f"The track record of {folder} was not added to. {explain(error)}")


def _comparison_data(comparison: ModelComparison | None) -> dict[str, Any] | None:
    if not comparison:
        return None
    return {
        "outcome": comparison.outcome,
        "gain": comparison.gain,
        "interval": comparison.interval,
        "walks": comparison.walks,
    }


def _check_start(arguments: Namespace) -> None:
    card = read_card(arguments.start_from)
    kept = [(arguments.arch, card.architecture), (arguments.window, card.rule.packets)]
    if any(asked not in (None, own) for asked, own in kept):
        raise MismatchError(
            f"{arguments.start_from} is {card.architecture} over {card.rule.packets} packets, and "
            "--from keeps both. Leave out --arch and --window."
        )


def add_training_options(parser: ArgumentParser) -> None:
    default, add = TrainingOptions(), parser.add_argument
    add("--arch", choices=ARCHITECTURES, help=f"the network (default {default.architecture})")
    for option, kind, metavar, meaning, value in [
        ("--window", positive(int), "P", "packets in a window", default.window),
        ("--seed", int, "N", "for the split and the training", default.seed),
        ("--guard", float, "S", "seconds left out round a label change", default.guard_s),
        ("--effort", positive(float), "X", "scales the length of training", default.effort),
    ]:
        add(option, type=kind, metavar=metavar, help=f"{meaning} (default {value:g})")


def training_options(arguments: Namespace) -> TrainingOptions:
    given = {name: getattr(arguments, name) for name in ("window", "seed", "effort")}
    given |= {"architecture": arguments.arch, "guard_s": arguments.guard}
    return TrainingOptions(**{name: value for name, value in given.items() if value is not None})


def progress_printer() -> ProgressCallback:
    """Make a callback that tells of long work now and then, and of short work not at all."""
    told_s = time.monotonic()

    def on_progress(progress: Progress) -> None:
        nonlocal told_s
        if time.monotonic() - told_s >= _PRINT_EVERY_S and progress.fraction < 1:
            told_s = time.monotonic()
            left = f", about {progress.seconds_left:.0f} s left" if progress.seconds_left else ""
            tell(f"{progress.fraction:4.0%} {progress.stage}{left}")

    return on_progress


def evaluation_data(evaluation: Evaluation | Unscored) -> dict[str, Any]:
    if isinstance(evaluation, Unscored):
        card, lacking = evaluation.card, [field.name for field in fields(Scores)]
        held_out = {"baseline": _scores_data(card.baseline, None), "split": card.split}
        return {
            **dict.fromkeys([*lacking, "baseline", "model_in_use", "calibration_error", "split"]),
            "windows": 0,
            "by_walk": [],
            "by_site": [],
            "when_trained": asdict(card.scores) | held_out if card.scores else None,
            "notes": [evaluation.scope],
        }
    return {
        **asdict(evaluation.scores),
        "baseline": _scores_data(evaluation.baseline, evaluation.beside_baseline),
        "model_in_use": _scores_data(evaluation.in_use, evaluation.beside_in_use),
        "calibration_error": evaluation.calibration_error,
        "split": evaluation.split,
        "notes": evaluation.notes,
        "by_walk": [part.json_keys() for part in evaluation.by_walk],
        "by_site": [part.json_keys() for part in evaluation.by_site],
    }


def _scores_data(scores: Scores | None, beside: SubsetScores | None) -> dict[str, Any] | None:
    if not scores:
        return None
    return asdict(scores) | ({"this_model": asdict(beside.scores)} if beside else {})
