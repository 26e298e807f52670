"""Training and scoring in a child, which the window can watch and cancel. Only it loads torch."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sightwalk.core.charts import Figure
from sightwalk.core.los.card import ModelCard, Weights, write_model
from sightwalk.core.los.comparison import ModelComparison
from sightwalk.core.los.evaluation.results import Evaluation, StudyOfWalks, Unscored
from sightwalk.core.los.options import DEFAULT_OPTIONS, TrainingOptions
from sightwalk.core.los.progress import Progress
from sightwalk.core.los.stored_figures import figures_json
from sightwalk.core.storage import check_writable
from sightwalk.core.system.child import Child, send
from sightwalk.core.walks.opening import open_walks


@dataclass(frozen=True)
class SavedModel:
    path: Path
    card: ModelCard
    evaluation: Evaluation | Unscored
    figures: list[Figure]  # the training curves, the ROC and the confusion matrix
    comparison: ModelComparison | None  # with the model in use


class TrainingJob(Child[Any]):
    """Its messages are `Progress`. Only `result` writes the model, so cancelling leaves no file."""

    def __init__(
        self,
        paths: Iterable[Path],
        output: Path,
        options: TrainingOptions = DEFAULT_OPTIONS,
        *,
        in_use: Path | None = None,
        start_from: Path | None = None,
    ) -> None:
        check_writable(output)
        super().__init__("Training", _train, list(paths), output, options, in_use, start_from)

    def result(self) -> SavedModel:
        trained: tuple[SavedModel, Weights] = super().result()
        saved, weights = trained
        write_model(saved.path, saved.card, weights, figures=figures_json(saved.figures))
        return saved


def score_model(paths: list[Path], model: Path) -> Evaluation | Unscored:
    """This and the next two are work for a `Child`, whose messages are then `Progress`."""
    from sightwalk.core.los.evaluation.evaluate import evaluate

    return evaluate(model, paths, on_progress=send)


def leave_sites_out(paths: list[Path], options: TrainingOptions) -> Evaluation:
    from sightwalk.core.los.training import cross_validate

    return cross_validate(paths, "site", options, on_progress=send)


def plot_learning(paths: list[Path], options: TrainingOptions) -> StudyOfWalks:
    from sightwalk.core.los.evaluation.learning_curve import learning_curve

    return learning_curve(paths, options, on_progress=send)


def _train(
    paths: list[Path],
    output: Path,
    options: TrainingOptions,
    in_use: Path | None,
    start_from: Path | None,
) -> tuple[SavedModel, Weights]:
    send(Progress("Starting", 0.0))
    walks = open_walks(paths)  # may refuse before torch has loaded

    from sightwalk.core.los.training import train

    trained = train(walks, options, in_use=in_use, start_from=start_from, on_progress=send)
    card, figures = trained.model.card, trained.figures()
    saved = SavedModel(output, card, trained.evaluation, figures, trained.comparison)
    return saved, trained.model.weights()
