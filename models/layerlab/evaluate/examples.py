"""A task's split as token ids, batched by length so that little compute goes to padding."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tokenizers import Tokenizer
from torch import Tensor

from ..data.parquet import batched
from ..data.vocabulary import CLS, PAD, SEP
from ..train.device import Device

LENGTH_MULTIPLE = {"cpu": 4, "cuda": 32}  # few distinct shapes, so that their kernels are reused
BATCHES_PER_BUCKET = 50


def _encode(texts: pa.ChunkedArray, tokenizer: Tokenizer) -> Iterator[list[int]]:
    for chunk in batched(texts.to_pylist(), 1024):
        for encoding in tokenizer.encode_batch_fast(chunk, add_special_tokens=False):
            yield encoding.ids


def _fit(texts: Sequence[list[int]], room: int) -> list[list[int]]:
    """Cut the longer of a pair first. The tokenizer's own truncation is quadratic in memory."""
    if len(texts) == 1:
        return [texts[0][:room]]
    second = texts[1][: max(room // 2, room - len(texts[0]))]
    return [texts[0][: room - len(second)], second]


class Examples(NamedTuple):
    ids: Tensor
    segments: Tensor
    labels: Tensor

    @property
    def inputs(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.ids, self.ids != PAD, self.segments


class EncodedSplit:
    def __init__(self, path: Path, tokenizer: Tokenizer, max_length: int) -> None:
        table = pq.read_table(path)
        self.labels = table["label"].to_numpy().astype(np.int64)
        self.ids = np.full((len(table), max_length), PAD, np.int32)
        self.segments = np.zeros(self.ids.shape, np.int8)
        self.truncated = 0
        columns = [_encode(column, tokenizer) for column in table.drop_columns("label").columns]
        room = max_length - 1 - len(columns)
        for row, texts in enumerate(zip(*columns, strict=True)):
            self.truncated += sum(map(len, texts)) > room
            first, *rest = _fit(texts, room)
            ids = [CLS, *first, SEP, *(token for text in rest for token in (*text, SEP))]
            self.ids[row, : len(ids)] = ids
            self.segments[row, len(first) + 2 : len(ids)] = 1
        self.lengths = (self.ids != PAD).sum(1)

    def shuffled_batches(self, size: int, rng: np.random.Generator) -> list[np.ndarray]:
        """One pass over the examples, each batch of similar lengths."""
        order, bucket = rng.permutation(len(self.labels)), size * BATCHES_PER_BUCKET
        order = order[np.lexsort((self.lengths[order], np.arange(len(order)) // bucket))]
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        return [batches[index] for index in rng.permutation(len(batches))]

    def sorted_batches(self, max_tokens: int) -> Iterator[np.ndarray]:
        left = np.argsort(-self.lengths, kind="stable")
        while len(left):
            size = max(1, max_tokens // self.lengths[left[0]])
            yield left[:size]
            left = left[size:]

    def examples(self, rows: np.ndarray, device: Device) -> Examples:
        multiple = LENGTH_MULTIPLE[device.torch_device.type]
        length = -(-self.lengths[rows].max() // multiple) * multiple
        ids, segments = (
            array[rows, :length].astype(np.int64) for array in (self.ids, self.segments)
        )
        return Examples(*map(device.tensor, (ids, segments, self.labels[rows])))
