"""What tests in several folders need."""

import torch

from layerlab.nn.spec import Architecture
from layerlab.study.execute import run_job
from layerlab.study.inputs import read_architecture
from layerlab.study.load import load_study, merge
from layerlab.study.plan import Plan

SMALL_STUDY = {
    "name": "small",
    "corpus": [{"generated": 600}],
    "tokenizer": {"vocab_size": 448},
    "size": {"width": 16, "heads": 2, "depth": 1, "max_length": 32},
    "models": ["ltg-bert"],
    "pretrain": {
        "tokens": 10240,
        "lr": 0.004,
        "length": 32,
        "batch_size": 8,
        "short_rows": {0.5: 16},
        "curve_points": 4,
        "curve_tokens": 512,
    },
    "finetune": {"epochs": 2, "max_length": 32, "seeds": [0]},
}
TOY_TASK = {"name": "toy", "generated": "topic", "train": "train", "dev": "dev", "max_train": 96}


def zoo(name):
    return Architecture.parse(read_architecture(name))


def randomized(model):
    """With biases and gains away from their neutral start, which hides faults."""
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn(parameter.shape, generator=generator))
    return model


def small_plan(**changes):
    return Plan(load_study(merge(SMALL_STUDY, changes)))


def run(plan, *stages):
    """Run the jobs of these stages, or all, in this process."""
    for job in plan.jobs.values():
        if not stages or job.stage in stages:
            run_job(job, plan.study.plugins)
    return plan
