"""Masked batches for training and for held-out loss. They are packed, so there is no padding."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow.parquet as pq
from torch import Tensor

from ..data.vocabulary import CLS
from ..study.artifacts import Artifact
from ..study.training_settings import Recipe
from .device import Device
from .masking import Masked, mask_for_training, mask_held_out
from .stream import TokenStream, held_out_rows

HELD_OUT_BATCH_TOKENS = {"cpu": 2048, "cuda": 32768}
MAX_PASSES_WITHOUT_DROPOUT = 4
DROPOUT = 0.1


class Batch(NamedTuple):
    ids: Tensor  # [rows, length]
    selected: Tensor  # indices into the flattened rows
    targets: Tensor


class Corpus:
    """The tokens artifact as a recipe sees it."""

    def __init__(self, tokens: Artifact[Any], recipe: Recipe, seed: int, device: Device) -> None:
        self.tokens, self.recipe, self.seed, self.device = tokens, recipe, seed, device
        self.step_tokens = recipe.batch_size * recipe.length
        self.lengths = {
            start: round(recipe.length * x) for start, x in sorted(recipe.length_schedule.items())
        }
        longest = max(recipe.length, *self.lengths.values())
        self.stream = TokenStream(tokens.folder / "train.parquet", longest, seed)

    @cached_property
    def frequencies(self) -> np.ndarray:
        """Of each token in the training split, smoothed."""
        counts = pq.read_table(self.tokens.folder / "counts.parquet")["count"].to_numpy() + 1
        return counts / counts.sum()

    def dropout(self, budget: int) -> float:
        if self.recipe.dropout != "auto":
            return self.recipe.dropout
        passes = budget / self.tokens.facts["tokens"]["train"]
        return DROPOUT if passes > MAX_PASSES_WITHOUT_DROPOUT else 0.0

    def training(self, step: int, share_done: float) -> list[Batch]:
        """One step's batch, split into forward passes. The masks do not depend on that split."""
        started = [length for start, length in self.lengths.items() if start <= share_done]
        length = started[-1] if started else self.recipe.length
        blocks = self.step_tokens // self.stream.length
        rows = _with_cls(self.stream.read(step * blocks, blocks).reshape(-1, length))
        rng = np.random.default_rng([self.seed, step, 1])
        masked = mask_for_training(rows, self.recipe, len(self.frequencies), rng)
        return self._split(masked, self.recipe.max_tokens_per_pass)

    def held_out(
        self, split: str, max_tokens: int | None = None, batch_tokens: int | None = None
    ) -> list[Batch]:
        rows = held_out_rows(
            self.tokens.folder / f"{split}.parquet", self.recipe.length, max_tokens
        )
        masked = mask_held_out(_with_cls(rows), np.random.default_rng(0))
        return self._split(
            masked, batch_tokens or HELD_OUT_BATCH_TOKENS[self.device.torch_device.type]
        )

    def unigram_loss(self, batches: list[Batch]) -> float:
        """What a model scores that ignores all context."""
        targets = np.concatenate([batch.targets.cpu().numpy() for batch in batches])
        return float(-np.log(self.frequencies[targets]).mean())

    def _split(self, masked: Masked, max_tokens: int) -> list[Batch]:
        length = masked.ids.shape[1]
        rows, batches = max(1, max_tokens // length), []
        for first in range(0, len(masked.ids), rows):
            low, high = np.searchsorted(masked.selected, [first * length, (first + rows) * length])
            parts = (
                masked.ids[first : first + rows],
                masked.selected[low:high] - first * length,
                masked.targets[low:high],
            )
            batches.append(Batch(*map(self.device.tensor, parts)))
        return batches


def _with_cls(rows: np.ndarray) -> np.ndarray:
    rows[:, 0] = CLS
    return rows
