"""Classification metrics from per-class counts, so that thousands of resamples cost one product."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Counts(NamedTuple):
    """Each is [..., classes]."""

    actual: np.ndarray
    predicted: np.ndarray
    correct: np.ndarray


def count(
    labels: np.ndarray, predictions: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> Counts:
    """`weights` [resamples, examples] says how often each example is drawn; by default, once."""
    weights = np.ones(len(labels)) if weights is None else weights
    actual, predicted = (values[:, None] == np.arange(classes) for values in (labels, predictions))
    marks = np.concatenate([actual, predicted, actual & predicted], 1).astype(weights.dtype)
    return Counts(*np.split((weights @ marks).astype(float), 3, -1))


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Zero where undefined, as in scikit-learn."""
    return above / np.where(below > 0, below, np.inf)


def accuracy(counts: Counts) -> np.ndarray:
    return counts.correct.sum(-1) / counts.actual.sum(-1)


def matthews_correlation(counts: Counts) -> np.ndarray:
    total = counts.actual.sum(-1)
    covariance = counts.correct.sum(-1) * total - (counts.actual * counts.predicted).sum(-1)
    actual, predicted = (total**2 - (side**2).sum(-1) for side in (counts.actual, counts.predicted))
    return _ratio(covariance, np.sqrt(actual * predicted))


def _f1_by_class(counts: Counts) -> np.ndarray:
    return _ratio(2 * counts.correct, counts.actual + counts.predicted)


def macro_f1(counts: Counts) -> np.ndarray:
    return _f1_by_class(counts).sum(-1) / (counts.actual + counts.predicted > 0).sum(-1)


METRICS: dict[str, Callable[[Counts], np.ndarray]] = {
    "accuracy": accuracy,
    "mcc": matthews_correlation,
    "f1": lambda counts: _f1_by_class(counts)[..., -1],
    "macro_f1": macro_f1,
}
