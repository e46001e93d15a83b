"""The finetune stage. Rate and epoch are chosen on the held-back training slice, never on dev."""

import logging
import math
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor
from torch.nn import functional as F

from ..data.parquet import write_table
from ..data.tokenizer import load_tokenizer
from ..nn.encoder import Encoder, set_dropout
from ..nn.heads import Classifier
from ..progress import Progress
from ..study.artifacts import Artifact
from ..study.stages import ARCHITECTURE_FILE, FinetuneStage
from ..train.batches import HELD_OUT_BATCH_TOKENS
from ..train.checkpoints import ResumePoint, load_tensors, save_tensors
from ..train.device import find_device
from ..train.head_start import start_encoder
from ..train.loop import STEPS_BETWEEN_CHECKS, DivergedError, Trainer, below
from ..train.models import (
    WEIGHTS_FILE,
    load_weights,
    read_architecture,
    shape_of,
)
from .examples import EncodedSplit, Examples
from .metrics import METRICS, count

log = logging.getLogger(__name__)


def build(artifact: Artifact[FinetuneStage]) -> dict[str, Any]:
    if artifact.inputs["model"].facts.get("status") == "diverged":
        return {"status": "diverged"}
    return Finetuning(artifact).run()


def tidy(
    artifacts: Sequence[Artifact[FinetuneStage]], fresh: Sequence[Artifact[FinetuneStage]]
) -> None:
    """Keep the best seed's weights. Older seeds may be another study's best, so they stay too."""
    best = max(artifacts, key=lambda artifact: artifact.facts.get("held_back", -math.inf))
    for artifact in fresh:
        if artifact is not best:
            (artifact.folder / WEIGHTS_FILE).unlink(missing_ok=True)


@lru_cache(maxsize=8)  # a job's seeds share the encoding
def _encoded(task: Path, split: str, tokenizer: Path, max_length: int) -> EncodedSplit:
    return EncodedSplit(task / f"{split}.parquet", load_tokenizer(tokenizer), max_length)


class Finetuning:
    def __init__(self, artifact: Artifact[FinetuneStage]) -> None:
        self.artifact, self.settings = artifact, artifact.settings
        self.tuning = artifact.settings.tuning
        self.device = find_device()
        task, tokenizer = artifact.inputs["task"], artifact.inputs["tokenizer"]
        self.classes, self.dev_splits = len(task.facts["classes"]), task.facts["dev"]
        self.tokenizer_sha256 = tokenizer.facts["content"]
        self.splits = {
            split: _encoded(task.folder, split, tokenizer.folder, self.tuning.max_length)
            for split in task.facts["examples"]
        }
        rng = np.random.default_rng(self.settings.seed)
        train = self.splits["train"]
        self.batches = [
            rows
            for _ in range(self.tuning.epochs)
            for rows in train.shuffled_batches(self.tuning.batch_size, rng)
        ]
        self.epoch_steps = len(self.batches) // self.tuning.epochs

    def run(self) -> dict[str, Any]:
        started, weights_path = time.perf_counter(), self.artifact.folder / WEIGHTS_FILE
        diverged_rates = []
        for lr in self.tuning.lr:
            try:
                self._train(lr, weights_path)
            except DivergedError as error:
                log.warning("%s at rate %g: %s", self.artifact.label, lr, error)
                diverged_rates.append(lr)
        if not weights_path.exists():
            return {"status": "diverged"}
        weights, chosen = load_tensors(weights_path)
        model = self._new_model()
        model.load_state_dict(weights)
        tables = [self._predictions(model, split) for split in self.dev_splits]
        write_table(self.artifact.folder / "predictions.parquet", pa.concat_tables(tables))
        return {
            "status": "trained",
            "diverged_rates": diverged_rates,
            **chosen,
            "seconds": time.perf_counter() - started,
            "truncated": {name: split.truncated for name, split in self.splits.items()},
        }

    def _new_model(self) -> Classifier:
        source = self.artifact.inputs["model"]
        torch.manual_seed(self.settings.seed)
        encoder = Encoder(
            read_architecture(source.folder / ARCHITECTURE_FILE), shape_of(self.settings)
        )
        if source.stage == "pretrain":
            encoder.load_state_dict(
                below(load_weights(source.folder, self.tokenizer_sha256), "encoder.")
            )
        else:  # the control starts where the `fast` recipe starts
            start_encoder(encoder)
        model = Classifier(encoder, self.classes, self.tuning.pooling)
        set_dropout(model, self.tuning.dropout)
        return model.to(self.device.torch_device)

    def _train(self, lr: float, weights_path: Path) -> None:
        model, train, steps = self._new_model(), self.splits["train"], len(self.batches)

        def batches(step: int, pieces: int) -> list[Examples]:
            parts = np.array_split(self.batches[step], pieces)
            return [train.examples(rows, self.device) for rows in parts if len(rows)]

        def loss(batch: Examples, step_batches: Sequence[Examples]) -> Tensor:
            summed = F.cross_entropy(model(*batch.inputs).float(), batch.labels, reduction="sum")
            return summed / sum(len(part.labels) for part in step_batches)

        trainer = Trainer(
            model,
            batches,
            self.tuning,
            loss=loss,
            lr=lr,
            steps=steps,
            seed=self.settings.seed,
            device=self.device,
        )
        resume = ResumePoint(self.artifact.folder, f"lr{lr}")
        if saved := resume.load():
            trainer.restore(saved[0])
        progress = Progress(f"{self.artifact.label} at rate {lr:g}", steps, "steps", trainer.step)
        while trainer.step < steps:
            epoch = trainer.step // self.epoch_steps + 1
            trainer.advance(min(epoch * self.epoch_steps, trainer.step + STEPS_BETWEEN_CHECKS))
            if trainer.step % self.epoch_steps == 0:
                self._keep_if_best(model, weights_path, {"lr": lr, "epoch": epoch})
            if resume.due:
                resume.save(trainer.state(), {})
            progress.update(trainer.step)

    def _keep_if_best(self, model: Classifier, weights_path: Path, choice: dict[str, Any]) -> None:
        """The best state so far lives on disk, so that it outlasts a kill. Loss breaks ties."""
        labels, logits = self.splits["held_back"].labels, self._logits(model, "held_back")
        score = float(
            METRICS[self.settings.metric](count(labels, logits.argmax(-1).numpy(), self.classes))
        )
        loss = F.cross_entropy(logits, torch.from_numpy(labels)).item()
        log.info(
            "%s at rate %g, epoch %d: held-back %s %.3f, loss %.3f",
            self.artifact.label,
            choice["lr"],
            choice["epoch"],
            self.settings.metric,
            score,
            loss,
        )
        best = load_tensors(weights_path)[1] if weights_path.exists() else None
        if math.isfinite(loss) and (
            not best or (score, -loss) > (best["held_back"], -best["held_back_loss"])
        ):
            notes = {"held_back": score, "held_back_loss": loss, "tokenizer": self.tokenizer_sha256}
            save_tensors(weights_path, model.state_dict(), choice | notes)

    @torch.no_grad()
    def _logits(self, model: Classifier, name: str) -> Tensor:
        split = self.splits[name]
        logits = torch.empty(len(split.labels), self.classes)
        model.eval()
        with self.device.autocast():
            for rows in split.sorted_batches(HELD_OUT_BATCH_TOKENS[self.device.torch_device.type]):
                logits[rows] = model(*split.examples(rows, self.device).inputs).float().cpu()
        return logits

    def _predictions(self, model: Classifier, split: str) -> pa.Table:
        confidence, prediction = self._logits(model, split).softmax(-1).max(-1)
        labels = self.splits[split].labels
        return pa.table(
            {
                "split": [split] * len(labels),
                "example": np.arange(len(labels)),
                "label": labels,
                "prediction": prediction.numpy(),
                "confidence": confidence.numpy(),
            }
        )
