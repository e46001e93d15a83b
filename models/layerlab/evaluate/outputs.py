"""From a model's raw outputs to a task's predictions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.special import softmax

PREDICTIONS_FILE = "predictions.parquet"


def decide(outputs: np.ndarray, task_facts: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """`outputs` are logits [examples, classes], or standardised targets [examples, 1]."""
    if not task_facts["classes"]:
        mean, deviation = task_facts["target_scale"]
        return {"prediction": mean + deviation * outputs[:, 0].astype(float)}
    return {"prediction": outputs.argmax(-1), "confidence": softmax(outputs, -1).max(-1)}


def standardised(labels: np.ndarray, task_facts: Mapping[str, Any]) -> np.ndarray:
    """What a model is trained to give, whatever the unit of a regression's targets."""
    if task_facts["classes"]:
        return labels.astype(np.int64)
    mean, deviation = task_facts["target_scale"]
    return ((labels - mean) / deviation).astype(np.float32)


def prediction_table(split: str, labels: np.ndarray, decided: Mapping[str, np.ndarray]) -> pa.Table:
    return pa.table(
        {"split": [split] * len(labels), "example": range(len(labels)), "label": labels, **decided}
    )
