"""The pretrain stage: every rate starts, and the best on the `search` split runs to the end."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch.nn import functional as F

from ..data.parquet import write_table
from ..nn.costs import measure
from ..nn.encoder import Encoder, set_dropout
from ..nn.wirings import LearnedMix
from ..study.artifacts import Artifact
from ..study.stages import ARCHITECTURE_FILE, PretrainStage
from .batches import Batch, Corpus
from .checkpoints import ResumePoint, save_tensors
from .device import find_device
from .head_start import give_head_start
from .loop import Trainer
from .models import (
    WEIGHTS_FILE,
    init_std,
    read_architecture,
    shape_of,
    write_architecture,
)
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
        self.artifact, self.settings, self.recipe = (
            artifact,
            artifact.settings,
            artifact.settings.recipe,
        )
        self.device = find_device()
        self.architecture = read_architecture(
            artifact.inputs["architecture"].folder / self.settings.architecture_file
        )
        self.corpus = Corpus(
            artifact.inputs["tokens"], self.recipe, self.settings.seed, self.device
        )
        self.steps = self.settings.tokens // self.corpus.step_tokens
        self.measured_steps = evenly_spaced(self.steps, self.recipe.curve_points)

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
        costs = measure(self.architecture, shape_of(self.settings), recipe.length)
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
            **costs._asdict(),
        }
        if run.diverged_at:
            return facts
        tokenizer = self.corpus.tokens.facts["tokenizer"]
        save_tensors(folder / WEIGHTS_FILE, model.kept().state_dict(), {"tokenizer": tokenizer})
        if rows := _layer_weights(model.kept()):
            write_table(folder / "layer_weights.parquet", pa.Table.from_pylist(rows))
        if recipe.objective != "mlm":  # a discriminator has no MLM loss
            return facts
        test = self.corpus.held_out("test")
        sums = self._losses_by_row(model, test)
        write_table(folder / "test.parquet", sums)
        return facts | {
            "search_loss": run.curve[-1]["loss"],
            "test_loss": float(
                sums["loss"].to_numpy().sum() / sums["masked_tokens"].to_numpy().sum()
            ),
            "unigram_loss": self.corpus.unigram_loss(
                self.corpus.curve_batches(self.steps, self.steps)
            ),
        }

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
        trainer = Trainer(
            model.to(self.device.torch_device),
            lambda step: model.losses(corpus.training(step, step / self.steps)),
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
            return float(sum(model.eval().held_out_losses(batches, self.corpus.frequencies)))

    @torch.no_grad()
    def _losses_by_row(self, model: Objective, batches: list[Batch]) -> pa.Table:
        """Sums for each row, from which the report resamples its interval."""
        tables = []
        for ids, selected, targets in batches:
            with self.device.autocast():
                logits = model.language_model.eval()(ids, selected)
            losses = F.cross_entropy(logits.float(), targets, reduction="none").cpu().numpy()
            rows = selected.cpu().numpy() // ids.shape[1]
            sums, counts = (
                np.bincount(rows, losses, len(ids)),
                np.bincount(rows, minlength=len(ids)),
            )
            tables.append(pa.table({"loss": sums, "masked_tokens": counts}))
        return pa.concat_tables(tables)


def _layer_weights(model: torch.nn.Module) -> list[dict[str, Any]]:
    """What each block (from 1, then any output mix) reads of each source (0: embeddings)."""
    return [
        {"block": len(logits), "source": source, "weight": weight}
        for wiring in model.modules()
        if isinstance(wiring, LearnedMix)
        for logits in [*wiring.mix, wiring.output_mix]
        if logits is not None
        for source, weight in enumerate(logits.softmax(0).tolist())
    ]
