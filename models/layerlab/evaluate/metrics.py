"""Metrics from weighted sums over the examples, so that thousands of resamples cost one product."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array


class Counts(NamedTuple):
    """Each is [..., classes]."""

    actual: np.ndarray
    predicted: np.ndarray
    correct: np.ndarray


def score(
    metrics: Sequence[str],
    labels: np.ndarray,
    predictions: np.ndarray,
    classes: int,
    weights: np.ndarray | None = None,
) -> list[np.ndarray]:
    """`weights` [resamples, examples] says how often each example is drawn; by default, once."""
    weights = np.ones(len(labels)) if weights is None else weights
    if not classes:
        return [_correlation(name, labels, predictions, weights) for name in metrics]
    counts = _count(labels, predictions, classes, weights)
    return [_FROM_COUNTS[name](counts) for name in metrics]


def _count(labels: np.ndarray, guesses: np.ndarray, classes: int, weights: np.ndarray) -> Counts:
    kinds = np.concatenate([labels, classes + guesses, 2 * classes + labels])
    marks = np.concatenate([np.ones(2 * len(labels)), labels == guesses]).astype(weights.dtype)
    examples = np.tile(np.arange(len(labels)), 3)
    table = csr_array((marks, (examples, kinds)), shape=(len(labels), 3 * classes))
    sums = weights @ (
        table.toarray() if classes < 20 else table
    )  # dense is faster where it is small
    return Counts(*np.split(sums.astype(float), 3, -1))


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Zero where undefined, as in scikit-learn."""
    return above / np.where(below > 0, below, np.inf)


def _correlation(name: str, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A resample keeps the whole sample's ranks."""
    x, y = (_ranks(v) if name == "spearman" else v.astype(float) - v[0] for v in (x, y))
    moments = np.stack([x, y, x * x, y * y, x * y], 1)
    mean_x, mean_y, xx, yy, xy = (weights @ moments).T / weights.sum(-1)
    spread = np.maximum((xx - mean_x**2) * (yy - mean_y**2), 0)
    return _ratio(xy - mean_x * mean_y, np.sqrt(spread))


def _ranks(values: np.ndarray) -> np.ndarray:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[places] - len(values) / 2


def _matthews_correlation(counts: Counts) -> np.ndarray:
    total = counts.actual.sum(-1)
    covariance = counts.correct.sum(-1) * total - (counts.actual * counts.predicted).sum(-1)
    actual, predicted = (total**2 - (side**2).sum(-1) for side in (counts.actual, counts.predicted))
    return _ratio(covariance, np.sqrt(actual * predicted))


def _f1_by_class(counts: Counts) -> np.ndarray:
    return _ratio(2 * counts.correct, counts.actual + counts.predicted)


def _macro_f1(counts: Counts) -> np.ndarray:
    return _f1_by_class(counts).sum(-1) / (counts.actual + counts.predicted > 0).sum(-1)


_FROM_COUNTS: dict[str, Callable[[Counts], np.ndarray]] = {
    "accuracy": lambda counts: counts.correct.sum(-1) / counts.actual.sum(-1),
    "mcc": _matthews_correlation,
    "f1": lambda counts: _f1_by_class(counts)[..., -1],
    "macro_f1": _macro_f1,
}
