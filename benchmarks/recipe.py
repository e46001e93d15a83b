"""Seconds to a held-out loss for `elc-bert`: the `fast` recipe against the `paper` one."""

from .harness import Bench, in_turns, report
from .loss import ours, pretraining

TARGET = 4.5
FAST = {"tokens": "750k", "lr": 0.004, "batch_size": 16}
# The paper's batch alone is larger than this budget, and its rows of 512 only cost time here.
PAPER = {"recipe": "paper", "tokens": "3500k", "lr": 0.003, "batch_size": 16, "final_length": 128}


def run(bench: Bench) -> None:
    contenders = {
        "layerlab, fast": lambda: ours(pretraining(bench, "elc-bert", 4, FAST), TARGET),
        "paper": lambda: ours(pretraining(bench, "elc-bert", 4, PAPER), TARGET, lower_bound=True),
    }
    report(f"to a loss of {TARGET}", in_turns(contenders, bench.rounds))
