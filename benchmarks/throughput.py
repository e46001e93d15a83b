"""Pretraining tokens a second, optimizer included, against transformers' BERT."""

from collections.abc import Callable
from typing import Any

from transformers import BertConfig

from layerlab.train.pretrain import Pretraining

from .harness import Bench, in_turns, report, seconds_of
from .peers import PeerPretraining, config_for

WARM_UP_STEPS = 3
ROUNDS = 5
# Whole rows from the first step, as the peer has them.
PLAIN = {"tokens": "1B", "lr": 1e-4, "short_rows": {}, "head_start": False, "dropout": 0}
# Size, row length, rows a step, and steps a turn.
CASES = [("tiny", 128, 16, 12), ("tiny", 512, 4, 4), ("medium", 128, 16, 2)]


def pretraining(
    bench: Bench, model: str, size: str, vocab_size: int = 4096, **recipe: Any
) -> Pretraining:
    tokenizer = {"vocab_size": vocab_size}
    plan = bench.prepared(models=[model], size=size, tokenizer=tokenizer, pretrain=PLAIN | recipe)
    return Pretraining(plan.entrants[model].pretrained[0])


def our_trainer(job: Pretraining, compiled: bool = False) -> Any:
    job.compiled = compiled
    return job.start(job.recipe.lr[0])[1].trainer


def their_trainer(job: Pretraining, attention: str, compiled: bool = False) -> PeerPretraining:
    config = config_for(BertConfig, job.settings.size, job.settings.vocab_size)
    return PeerPretraining(config, job.corpus, attention, compiled)


def meter(trainer: Any, job: Pretraining, steps: int) -> Callable[[], float]:
    trainer.advance(WARM_UP_STEPS)
    tokens = steps * job.corpus.step_tokens
    return lambda: tokens / seconds_of(lambda: trainer.advance(trainer.step + steps))


def run(bench: Bench) -> None:
    for size, length, rows, steps in CASES:
        job = pretraining(bench, "bert", size, optimizer="adamw", length=length, batch_size=rows)
        trainers = {
            "layerlab": our_trainer(job),
            "transformers, sdpa": their_trainer(job, "sdpa"),
            "transformers, eager attention": their_trainer(job, "eager"),
        }
        if length == 128:
            trainers["transformers, eager attention, compiled"] = their_trainer(job, "eager", True)
        meters = {name: meter(trainer, job, steps) for name, trainer in trainers.items()}
        title = f"bert, {size}, length {length}, on {job.device.describe()}"
        report(title, in_turns(meters, ROUNDS), "tokens/s")
