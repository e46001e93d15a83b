"""The GPU's tests and then its timings. This needs neither Snakemake nor a network."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import torch

from .ceiling import DISTINCT_MODELS, report_share
from .harness import Bench
from .throughput import meter, our_trainer, pretraining, their_trainer

PEER = "transformers, compiled"
SHAPE = {"vocab_size": 16384, "batch_size": 256, "optimizer": "adamw"}
STEPS = {"small": 15, "base": 4}


def contender(bench: Bench, name: str, size: str) -> tuple[Any, Any]:
    job = pretraining(bench, "bert" if name == PEER else name, size, **SHAPE)
    return job, their_trainer(job, "sdpa", True) if name == PEER else our_trainer(job, True)


def run(bench: Bench) -> None:
    if not torch.cuda.is_available():
        raise SystemExit("there is no GPU")
    os.environ["LAYERLAB_JOBS_PER_GPU"] = "32"
    tests = Path(__file__).parents[1] / "tests" / "gpu"
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-n", "6", str(tests)], check=True)
    time_models(bench)


def time_models(bench: Bench) -> None:
    for size, steps in STEPS.items():
        print(f"{size}, 32,768 tokens a step, AdamW, compiled")
        job, trainer = contender(bench, PEER, size)
        theirs = meter(trainer, job, steps)
        for name in DISTINCT_MODELS:
            job, trainer = contender(bench, name, size)
            ours = meter(trainer, job, steps)
            report_share(name, job, ours, theirs)
            del trainer, ours
            torch.cuda.empty_cache()
