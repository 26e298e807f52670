"""Score a model on labelled walks, or cross-validate a method, beside a threshold on RSSI."""

from argparse import ArgumentParser, Namespace

from sightwalk.core.charts import Table
from sightwalk.core.cli.command import Output, add_paths, add_plot
from sightwalk.core.cli.commands.train import (
    add_training_options,
    evaluation_data,
    progress_printer,
    training_options,
)
from sightwalk.core.errors import SightwalkError
from sightwalk.core.los.card import STARTER_PATH, model_path
from sightwalk.core.los.evaluation.breakdown import parts_table, worst_first
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.los.evaluation.results import Evaluation, Unscored
from sightwalk.core.los.model import load_model
from sightwalk.core.walks.opening import open_walks

_LISTED_WALKS = 10  # the JSON has them all


def add_arguments(parser: ArgumentParser) -> None:
    add_paths(parser)
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument(
        "--model", type=model_path, default=STARTER_PATH, help="the model (default: the starter)"
    )
    subject.add_argument(
        "--cross-validate",
        choices=["walk", "site"],
        help="train and score in 5 folds of walks, or leaving out each site",
    )
    add_training_options(parser)
    add_plot(parser)


def run(arguments: Namespace) -> Output:
    options = training_options(arguments)
    if not arguments.cross_validate:
        if arguments.arch or arguments.window or arguments.effort:
            raise SightwalkError(
                "--arch, --window and --effort are for training. Add --cross-validate."
            )
        model = load_model(arguments.model)
    walks = open_walks(arguments.paths)
    on_progress, plotted = progress_printer(), bool(arguments.plot)
    result: Evaluation | Unscored
    if by := arguments.cross_validate:
        from sightwalk.core.los.training import cross_validate  # brings torch with it

        result = cross_validate(walks, by, options, with_state_map=plotted, on_progress=on_progress)
    else:
        guard_s = options.guard_s
        result = evaluate(
            model, walks, guard_s=guard_s, with_state_map=plotted, on_progress=on_progress
        )
    text = "\n\n".join(map(str, [result, *_where_wrong(result)]))
    return Output(text, evaluation_data(result), result.figures(), inputs=result.inputs)


def _where_wrong(result: Evaluation | Unscored) -> list[Table]:
    if isinstance(result, Unscored):
        return []
    walks = worst_first(result.by_walk)
    heading = "Walk" if len(walks) <= _LISTED_WALKS else f"The {_LISTED_WALKS} worst walks"
    tables = [(result.by_site, "Site"), (walks[:_LISTED_WALKS], heading)]
    return [parts_table(name, parts) for parts, name in tables if len(parts) > 1]
