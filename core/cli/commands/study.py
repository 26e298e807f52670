"""`study`: run a comparison, as a table and figures."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from pkgutil import resolve_name

from sightwalk.core.charts import Study
from sightwalk.core.cli.command import Output, add_plot, tell
from sightwalk.core.cli.commands.train import (
    add_training_options,
    progress_printer,
    training_options,
)
from sightwalk.core.errors import SightwalkError
from sightwalk.core.interference.detecting import METHODS
from sightwalk.core.walks.opening import open_walks

_ADVICE = "labels"
# Named rather than imported, since each brings in scipy or torch.
OF_WALKS = {
    "architectures": "los.evaluation.studies:compare_architectures",
    "window": "los.evaluation.studies:compare_windows",
    "walks": "los.evaluation.learning_curve:learning_curve",
}
OF_SWEEPS = {
    "accuracy": "interference.studies.naming:study_accuracy",
    "overfitting": "interference.studies.training:study_overfitting",
    "noise": "interference.studies.naming:study_noise",
    "samples": "interference.studies.training:study_samples",
    "scaling": "interference.studies.training:study_scaling",
    "concurrent": "interference.studies.naming:study_concurrent",
    "distance": "pathloss.study:study_distance",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name",
        choices=[_ADVICE, *OF_WALKS, *OF_SWEEPS],
        metavar="NAME",
        help=f"of line of sight: {_ADVICE}, {', '.join(OF_WALKS)}; "
        f"of interferers: {', '.join(OF_SWEEPS)}",
    )
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="labelled walks, or the folder of a labelled set of sweeps",
    )
    parser.add_argument(
        "--method",
        action="append",
        choices=METHODS,
        metavar="M",
        help=f"compare only these, one for each use: {', '.join(METHODS)}",
    )
    add_training_options(parser)
    add_plot(parser)


def run(arguments: Namespace) -> Output:
    if arguments.name == _ADVICE:
        return _advice(arguments)
    study = _of_walks(arguments) if arguments.name in OF_WALKS else _of_sweeps(arguments)
    table = study.table
    data = {
        "study": arguments.name,
        "rows": [dict(zip(table.columns, row, strict=True)) for row in table.rows],
        "notes": list(study.notes),
    }
    text = "\n".join([study.title, str(table), *study.notes])
    return Output(text, data, study.figures, inputs=getattr(study, "inputs", None))


def _advice(arguments: Namespace) -> Output:
    from sightwalk.core.los.evaluation.advice import labelling_advice

    options = ("method", "arch", "window", "seed", "guard", "effort", "plot")
    if any(getattr(arguments, name) is not None for name in options):
        raise SightwalkError(f"The {_ADVICE} study takes only walks. For a curve, study walks.")
    advice = labelling_advice(arguments.paths)
    return Output(str(advice), {"study": _ADVICE} | advice.json_keys(), inputs=advice.inputs)


def _of_walks(arguments: Namespace) -> Study:
    if arguments.method:
        raise SightwalkError("--method is for the studies of interferers. Use --arch here.")
    options, walks = training_options(arguments), open_walks(arguments.paths)
    compare = resolve_name(f"sightwalk.core.{OF_WALKS[arguments.name]}")
    study: Study = compare(walks, options, on_progress=progress_printer())
    return study


def _of_sweeps(arguments: Namespace) -> Study:
    from sightwalk.core.interference.studies.context import LabelledSet, StudyContext

    if len(arguments.paths) > 1:
        raise SightwalkError(f"Give the {arguments.name} study one folder: that of a labelled set.")
    if any(getattr(arguments, name) is not None for name in ("arch", "window", "guard", "effort")):
        raise SightwalkError(f"The {arguments.name} study takes only --method and --seed.")
    methods = list(dict.fromkeys(arguments.method or METHODS))
    context = StudyContext(
        LabelledSet(arguments.paths[0]), methods, training_options(arguments).seed, tell
    )
    study: Study = resolve_name(f"sightwalk.core.{OF_SWEEPS[arguments.name]}")(context)
    return study
