"""Coverage and false wins, by simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

from layerlab.report.estimates import Estimate, beaten_by, resampling_weights
from layerlab.report.searches import agreement

EXAMPLES = 200
WEIGHTS = np.concatenate(list(resampling_weights(EXAMPLES, 0)))


def simulate(rng, model, difficulty, checkpoints, seed_spread, accuracy=0.6):
    """Runs whose true mean accuracy is `accuracy`, on examples that all models share."""
    skill = accuracy + rng.normal(0, seed_spread, (checkpoints, 3))
    if checkpoints > 1:
        skill += rng.normal(0, seed_spread, (checkpoints, 1))
    correct = rng.random((checkpoints, 3, EXAMPLES)) < skill[..., None] + difficulty
    return Estimate({(model, "task"): correct.mean(-1)}, WEIGHTS @ correct.mean((0, 1)) / EXAMPLES)


@pytest.mark.parametrize("checkpoints", [1, 3])
@pytest.mark.parametrize("seed_spread", [0, 0.06])
def test_intervals_cover_the_truth(checkpoints, seed_spread):
    rng = np.random.default_rng(0)
    estimates = [
        simulate(rng, "a", rng.uniform(-0.25, 0.25, EXAMPLES), checkpoints, seed_spread)
        for _ in range(1000)
    ]
    assert np.mean([abs(found.mean - 0.6) <= found.margin() for found in estimates]) >= 0.94


@pytest.mark.parametrize("checkpoints", [1, 3])
def test_equal_models_rarely_outrank_each_other_but_a_real_gap_does(checkpoints):
    rng, false_wins, true_wins = np.random.default_rng(0), 0, 0
    for _ in range(200):
        difficulty = rng.uniform(-0.1, 0.1, EXAMPLES)
        equals = {name: simulate(rng, name, difficulty, checkpoints, 0.02) for name in "abcde"}
        false_wins += any(beaten_by(equals, True).values())
        pair = {
            "a": equals["a"],
            "weak": simulate(rng, "weak", difficulty, checkpoints, 0.02, 0.35),
        }
        true_wins += beaten_by(pair, True) == {"a": set(), "weak": {"a"}}
    assert false_wins <= 0.05 * 200
    assert true_wins >= 0.9 * 200


def test_the_seed_term_is_students():
    estimate = Estimate({("a", "task"): np.array([[0.4, 0.5, 0.6]])}, np.full(10, 0.5))
    assert estimate.margin() == pytest.approx(4.3027 * 0.1 / 3**0.5, rel=1e-4)


def test_a_failed_seed_is_not_dropped():
    failed = Estimate({("a", "task"): np.array([[0.9, np.nan]])}, np.full(10, np.nan))
    assert np.isnan(failed.mean)
    assert beaten_by({"a": failed}, True) == {}


def test_tau_matches_scipy():
    rng = np.random.default_rng(0)
    fitness = rng.integers(8, size=30).astype(float)
    table = pd.DataFrame(
        {"fitness": fitness, "loss": [np.inf, *(fitness + rng.normal(0, 2, 30))[1:]]}
    )
    found = agreement(table, "loss")
    assert found.tau == pytest.approx(kendalltau(table["fitness"], table["loss"]).statistic)
    assert found.low < found.tau < found.high
    assert agreement(table, "accuracy").tau == -found.tau


def test_a_nearly_perfect_score_on_few_examples_is_covered():
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        correct = rng.random(EXAMPLES) < 0.992
        runs = {("a", "task"): np.array([[correct.mean()]])}
        found = Estimate(runs, WEIGHTS @ correct / EXAMPLES, 1 / EXAMPLES)
        covered.append(abs(found.mean - 0.992) <= found.margin())
    assert np.mean(covered) >= 0.95
