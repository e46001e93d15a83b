"""A task's split as token ids, batched by length so that little compute goes to padding."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from tokenizers import Tokenizer
from torch import Tensor

from ..data.parquet import batched
from ..data.vocabulary import PAD
from ..train.device import Device

LENGTH_MULTIPLE = 4  # few distinct shapes, so that their kernels are reused
BATCHES_PER_BUCKET = 50


class EncodedSplit:
    def __init__(self, path: Path, tokenizer: Tokenizer, max_length: int) -> None:
        table = pq.read_table(path)
        columns = [table[name].to_pylist() for name in table.column_names if name != "label"]
        texts = columns[0] if len(columns) == 1 else zip(*columns, strict=True)
        tokenizer.enable_truncation(max_length, strategy="longest_first")  # keeps both of a pair
        self.labels = table["label"].to_numpy().astype(np.int64)
        self.ids = np.full((len(table), max_length), PAD, np.int32)
        self.segments = np.zeros(self.ids.shape, np.int8)
        self.truncated = 0
        encodings = (
            found for chunk in batched(texts, 4096) for found in tokenizer.encode_batch_fast(chunk)
        )
        for row, encoding in enumerate(encodings):
            self.ids[row, : len(encoding)] = encoding.ids
            self.segments[row, : len(encoding)] = encoding.type_ids
            self.truncated += bool(encoding.overflowing)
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

    def inputs(self, rows: np.ndarray, device: Device) -> tuple[Tensor, Tensor, Tensor]:
        """Ids, mask and segments."""
        length = -(-self.lengths[rows].max() // LENGTH_MULTIPLE) * LENGTH_MULTIPLE
        ids, segments = (
            device.tensor(array[rows, :length].astype(np.int64))
            for array in (self.ids, self.segments)
        )
        return ids, ids != PAD, segments
