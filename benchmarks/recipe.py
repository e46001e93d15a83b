"""Seconds to a held-out loss for `elc-bert`: the `fast` recipe against the `paper` one."""

from .harness import Bench, in_turns, report
from .loss import ours

TARGET = 4.5
FAST = {"tokens": "900k", "lr": 0.004}
# The paper's batch alone is larger than this budget, and its rows of 512 only cost time here.
PAPER = {"recipe": "paper", "tokens": "10M", "lr": 0.0141, "batch_size": 32, "final_length": 128}


def run(bench: Bench) -> None:
    contenders = {
        "layerlab, fast": lambda: ours(bench, "elc-bert", FAST, TARGET),
        "paper": lambda: ours(bench, "elc-bert", PAPER, TARGET),
    }
    report(f"to a loss of {TARGET}", in_turns(contenders, bench.rounds))
