"""The pretrain stage: every rate starts, and the best on the `search` split runs to the end."""

import math
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from ..data.parquet import write_table
from ..nn.costs import measure, training_flops
from ..nn.encoder import Encoder, set_dropout
from ..study.artifacts import Artifact
from ..study.stages import ARCHITECTURE_FILE, PretrainStage
from .batches import Batch, Corpus
from .checkpoints import ResumePoint, save_tensors
from .compilation import WORTHWHILE_FLOPS, compile_layers
from .device import find_device
from .findings import layer_weights, losses_by_row
from .head_start import give_head_start
from .loop import Trainer
from .masking import mask_rate_at
from .models import WEIGHTS_FILE, init_std, read_architecture, shape_of, write_architecture
from .objectives import OBJECTIVES, Objective
from .resumable import ResumableRun, evenly_spaced

CURVE_SCHEMA = pa.schema(
    {
        "lr": pa.float64(),
        "step": pa.int64(),
        "tokens": pa.int64(),
        "seconds": pa.float64(),
        "loss": pa.float64(),
    }
)


def build(artifact: Artifact[PretrainStage]) -> dict[str, Any]:
    return Pretraining(artifact).run()


class Pretraining:
    def __init__(self, artifact: Artifact[PretrainStage]) -> None:
        settings, inputs = artifact.settings, artifact.inputs
        self.artifact, self.settings, self.recipe = artifact, settings, settings.recipe
        self.device = find_device()
        file = inputs["architecture"].folder / settings.architecture_file
        self.architecture = read_architecture(file)
        self.corpus = Corpus(inputs["tokens"], self.recipe, settings.seed, self.device)
        self.steps = self.settings.tokens // self.corpus.step_tokens
        self.measured_steps = evenly_spaced(self.steps, self.recipe.curve_points)
        recipe, shape = self.recipe, shape_of(settings)
        self.costs = measure(self.architecture, shape, recipe.length)
        self.flops = settings.tokens * fmean(
            training_flops(
                measure(self.architecture, shape, self.corpus.row_length(share)),
                shape,
                mask_rate_at(recipe, share),
            )
            for share in np.linspace(0.005, 0.995, 100).tolist()
        )

    def run(self) -> dict[str, Any]:
        recipe, folder = self.recipe, self.artifact.folder
        trials = {lr: self._trial(lr) for lr in recipe.lr} if len(recipe.lr) > 1 else {}
        diverged_rates = []
        for lr in sorted(trials, key=lambda rate: trials[rate]["loss"]) or recipe.lr:
            model, run = self._start(lr)
            run.run_through(self.measured_steps)
            if not run.diverged_at:
                break
            diverged_rates.append(lr)  # a rate may start best and fail later

        curves = {rate: trial["curve"] for rate, trial in trials.items()} | {lr: run.curve}
        points = [{"lr": rate, **point} for rate, curve in curves.items() for point in curve]
        write_table(folder / "curves.parquet", pa.Table.from_pylist(points, CURVE_SCHEMA))
        write_architecture(folder / ARCHITECTURE_FILE, self.architecture)
        facts = {
            "status": "diverged" if run.diverged_at else "trained",
            "diverged_at": run.diverged_at,
            "diverged_rates": diverged_rates,
            "lr": lr,
            "lr_at_edge": bool(trials) and lr in (recipe.lr[0], recipe.lr[-1]),
            "tokens": run.trainer.step * self.corpus.step_tokens,
            "seconds": run.seconds,
            "tuning_seconds": sum(trial["seconds"] for rate, trial in trials.items() if rate != lr),
            "device": self.device.describe(),
            "content": [point["loss"] for point in run.curve[-1:]],
            "training_flops": self.flops,
            **self.costs._asdict(),
        }
        if run.diverged_at:
            return facts
        self._store(model)
        if recipe.objective != "mlm":  # a discriminator has no MLM loss
            return facts
        search = self.corpus.curve_batches(self.steps, self.steps)
        return facts | {
            "search_loss": run.curve[-1]["loss"],
            "unigram_loss": self.corpus.unigram_loss(search),
            "test_loss": self._test(model),
        }

    def _store(self, model: Objective) -> None:
        folder, tokenizer = self.artifact.folder, self.corpus.tokens.facts["tokenizer"]
        save_tensors(folder / WEIGHTS_FILE, model.kept().state_dict(), {"tokenizer": tokenizer})
        if table := layer_weights(model.kept()):
            write_table(folder / "layer_weights.parquet", table)

    def _test(self, model: Objective) -> float:
        rows = losses_by_row(model.language_model, self.corpus.held_out("test"), self.device)
        write_table(self.artifact.folder / "test.parquet", rows)
        return float(rows["loss"].to_numpy().sum() / rows["masked_tokens"].to_numpy().sum())

    def _trial(self, lr: float) -> dict[str, Any]:
        """The start of the full run at this rate, saved so that the winner can carry on from it."""
        end = max(1, round(self.recipe.trial_share * self.steps))
        _, run = self._start(lr)
        if run.trainer.step < end:
            run.run_through([*(step for step in self.measured_steps if step < end), end])
            if not run.diverged_at:
                run.save()
        loss = next((point["loss"] for point in run.curve if point["step"] == end), math.inf)
        return {"loss": loss, "curve": run.curve, "seconds": run.seconds}

    def _start(self, lr: float) -> tuple[Objective, ResumableRun]:
        settings, recipe, corpus = self.settings, self.recipe, self.corpus
        torch.manual_seed(settings.seed)
        model = OBJECTIVES[recipe.objective](
            Encoder(self.architecture, shape_of(settings), init_std(recipe))
        )
        if recipe.head_start:
            give_head_start(model, corpus.frequencies)
        set_dropout(model, corpus.dropout(settings.tokens))
        if self.device.is_gpu and self.flops > WORTHWHILE_FLOPS:
            compile_layers(model)
        trainer = Trainer(
            model.to(self.device.torch_device),
            lambda step, pieces: corpus.training(step, step / self.steps, pieces),
            recipe,
            lr=lr,
            steps=self.steps,
            seed=settings.seed,
            device=self.device,
        )
        return model, ResumableRun(
            f"{self.artifact.label} at rate {lr:g}",
            trainer,
            corpus.step_tokens,
            lambda: self._held_out_loss(model, corpus.curve_batches(trainer.step, self.steps)),
            ResumePoint(self.artifact.folder, f"lr{lr}"),
        )

    @torch.no_grad()
    def _held_out_loss(self, model: Objective, batches: list[Batch]) -> float:
        with self.device.autocast():
            losses = model.eval().held_out_losses(batches, self.corpus.frequencies)
        return float(self.device.fetch(torch.stack(losses).sum()))
