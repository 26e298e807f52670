"""The figures that a model's file keeps from its training. Nothing here needs torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightwalk.core.charts import Band, Chart, Figure, Heatmap, Ink, Line, Points
from sightwalk.core.los.card import MODEL_FORMAT

_DECIMALS = 4
_INKS = ("los", "nlos", "text", "muted", "warning", *range(16))
# Far more than training makes, so that no file can stall the screen that draws it.
_MOST_FIGURES, _MOST_LAYERS, _MOST_VALUES = 16, 32, 10_000


def read_figures(path: Path) -> list[Figure]:
    """Give none for a model that was saved without them, or where they alone are damaged."""
    try:
        return [_figure(each) for each in MODEL_FORMAT.read(path)[1]["figures"][:_MOST_FIGURES]]
    except (KeyError, TypeError, ValueError, OverflowError):
        return []


def figures_json(figures: Sequence[Figure]) -> list[dict[str, Any]]:
    found = []
    for figure in figures:
        if isinstance(figure, Chart):
            found.append(vars(figure) | {"layers": [_layer_json(each) for each in figure.layers]})
        elif isinstance(figure, Heatmap):
            found.append(vars(figure) | {"values": _rounded(figure.values)})
    return found


def _layer_json(layer: Line | Points | Band) -> dict[str, Any]:
    arrays = ("x", "y", "low", "high")
    return {key: _rounded(value) if key in arrays else value for key, value in vars(layer).items()}


def _rounded(values: ArrayLike) -> Any:
    """JSON has no NaN, so that becomes null."""
    numbers = np.asarray(values, np.float64).round(_DECIMALS)
    return np.ma.masked_invalid(numbers).tolist()


def _figure(stored: dict[str, Any]) -> Figure:
    title, x_name, y_name = (str(stored[key]) for key in ("title", "x_name", "y_name"))
    if "layers" in stored:
        layers = [_layer(each) for each in stored["layers"][:_MOST_LAYERS]]
        ends = stored["y_range"]
        y_range = None if ends is None else tuple(np.nan_to_num(_values(ends, 2)).tolist())
        return Chart(title, x_name, y_name, layers, bool(stored["log_x"]), y_range)
    rows, columns = (list(map(str, stored[key])) for key in ("rows", "columns"))
    values = _values(stored["values"], len(rows), len(columns))
    return Heatmap(title, x_name, y_name, str(stored["value_name"]), values, rows, columns)


def _layer(stored: dict[str, Any]) -> Line | Points | Band:
    ink: Ink = _INKS[_INKS.index(stored["ink"])]  # type: ignore[assignment]

    def values(key: str) -> NDArray[np.float64]:
        return _values(stored[key], len(stored["x"]))

    if "low" in stored:
        return Band(values("x"), values("low"), values("high"), ink)
    x, y, name = values("x"), values("y"), str(stored["name"])
    if "dashed" in stored:
        return Line(x, y, name, ink, bool(stored["dashed"]))
    return Points(x, y, name, ink, bool(stored["upper_limits"]))


def _values(stored: Any, *shape: int) -> NDArray[np.float64]:
    values = np.array(stored, np.float64)
    if values.shape != shape or not 0 < values.size <= _MOST_VALUES or np.isinf(values).any():
        raise ValueError(shape)
    return values
