"""Opening a model without building its network, so that stored results cost no import of torch."""

from os import PathLike
from typing import TYPE_CHECKING, TypeAlias

from sightwalk.core.los.card import STARTER_PATH, ModelFile
from sightwalk.core.stored.store import stored

if TYPE_CHECKING:
    from sightwalk.core.los.model import Model, ModelSource

OpenModel: TypeAlias = "Model | ModelFile"


def open_model(source: "ModelSource" = STARTER_PATH) -> OpenModel:
    """Do as `load_model`, but leave the network until something has to be scored."""
    if not isinstance(source, str | PathLike):
        return source
    _check_builds(file := ModelFile.read(source))
    return file


def built(model: OpenModel) -> "Model":
    from sightwalk.core.los.model import load_model

    return load_model(model)


@stored
def _check_builds(file: ModelFile) -> None:
    """Refuse weights that do not fit their network now, before a walk is blamed for it."""
    built(file)
