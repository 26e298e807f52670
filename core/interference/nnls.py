"""Non-negative least squares that stays quick with hundreds of signatures."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

BATCH = 16  # the columns that join the working set in one round
TOLERANCE = 1e-10


def nnls(columns: NDArray[np.float64], target: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give the weights of [bin, column]. One column, the usual case, spares scipy's long import."""
    if columns.shape[1] == 1:
        size = np.square(columns).sum(axis=0)
        return np.asarray(np.maximum(target @ columns, 0) / np.where(size > 0, size, 1))
    from scipy import optimize

    return np.asarray(optimize.nnls(columns, target, maxiter=30 * columns.shape[1])[0])


class NnlsSolver:
    """Solves against one matrix [bin, column], on a working set of its columns.

    Few devices are on at once, so scipy's solver is given only those that are, and those that most
    violate the conditions for an optimum, until none does. That is the whole problem's optimum.
    """

    def __init__(self, columns: NDArray[np.float64]) -> None:
        self._norm = np.maximum(np.linalg.norm(columns, axis=0), np.finfo(float).tiny)
        self._unit = np.ascontiguousarray((columns / self._norm).T)

    def solve(self, target: NDArray[np.float64], hint: Sequence[int] = ()) -> NDArray[np.float64]:
        """`hint` names the columns that are likely to be needed, such as the last window's."""
        solution = np.zeros(len(self._unit))
        scale = float(np.linalg.norm(target))  # milliwatts near 1e-10 would upset the tolerances
        if not scale:
            return solution
        target = residual = target / scale
        working, weights = np.array(hint, np.intp), np.empty(0)
        for _ in range(len(self._unit) + 1):
            pull = self._unit @ residual
            pull[working] = 0
            worst = np.argpartition(pull, -min(BATCH, len(pull)))[-BATCH:]
            worst = worst[pull[worst] > TOLERANCE]
            if len(weights) == len(working) and not len(worst):
                break
            working = np.concatenate([working, worst])
            weights = nnls(self._unit[working].T, target)
            working, weights = working[weights > 0], weights[weights > 0]
            residual = target - weights @ self._unit[working]
        solution[working] = weights * scale / self._norm[working]
        return solution
