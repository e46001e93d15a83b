import numpy as np
import pytest
from sklearn import metrics

from layerlab.evaluate.metrics import METRICS, count

REFERENCE = {
    "accuracy": metrics.accuracy_score,
    "mcc": metrics.matthews_corrcoef,
    "macro_f1": lambda *pair: metrics.f1_score(*pair, average="macro"),
    "f1": lambda *pair: metrics.f1_score(*pair, labels=[2], average="macro", zero_division=0),
}


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("predicted_classes", [1, 2, 3])
def test_metrics_match_scikit_learn_on_the_data_and_on_a_resample(name, predicted_classes):
    rng = np.random.default_rng(0)
    labels, predictions = rng.integers(3, size=200), rng.integers(predicted_classes, size=200)
    assert METRICS[name](count(labels, predictions, 3)) == pytest.approx(
        REFERENCE[name](labels, predictions)
    )
    drawn = rng.integers(200, size=200)
    weights = np.bincount(drawn, minlength=200)[None].astype(np.float32)
    assert METRICS[name](count(labels, predictions, 3, weights))[0] == pytest.approx(
        REFERENCE[name](labels[drawn], predictions[drawn])
    )
