"""Rows of tokens from Parquet, in a shuffled order that can be entered at any point."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from ..data.parquet import read_column
from ..errors import InputError

POOL_GROUPS = 128  # row groups held and shuffled together; this bounds memory for any corpus


class TokenStream:
    """Endless blocks of `length` tokens; each pass has an order and an offset of its own."""

    def __init__(self, path: Path, length: int, seed: int) -> None:
        self.file, self.length, self.seed = pq.ParquetFile(path), length, seed
        groups = range(self.file.num_row_groups)
        self.group_blocks = np.array(
            [self.file.metadata.row_group(g).num_rows // length for g in groups]
        )
        self.blocks = int(self.group_blocks.sum())
        if not self.blocks:
            raise InputError(f"the training split is shorter than one row of {length} tokens")
        self.pool_start, self.pool = 0, np.empty((0, length), np.int32)

    def read(self, start: int, count: int) -> np.ndarray:
        """Blocks `start` to `start + count`, as [count, length]."""
        parts = []
        while count:
            if not 0 <= start - self.pool_start < len(self.pool):
                self._load_pool(start)
            parts.append(self.pool[start - self.pool_start :][:count])
            start, count = start + len(parts[-1]), count - len(parts[-1])
        return np.concatenate(parts, dtype=np.int64)

    def _load_pool(self, block: int) -> None:
        epoch = block // self.blocks
        order = np.random.default_rng([self.seed, epoch]).permutation(len(self.group_blocks))
        self.pool_start = epoch * self.blocks
        for groups in np.array_split(order, -(-len(order) // POOL_GROUPS)):
            size = int(self.group_blocks[groups].sum())
            if block < self.pool_start + size:
                break
            self.pool_start += size
        rng = np.random.default_rng([self.seed, epoch, self.pool_start])
        self.pool, filled = np.empty((size, self.length), np.int32), 0
        places = rng.permutation(size)
        for group in groups:
            ids = np.roll(
                self.file.read_row_group(group)["id"].to_numpy(), rng.integers(self.length)
            )
            blocks = _whole_rows(ids, self.length)
            self.pool[places[filled : filled + len(blocks)]] = blocks
            filled += len(blocks)


def held_out_rows(path: Path, length: int, max_tokens: int | None) -> np.ndarray:
    """Rows of a held-out split: all of them, or a fixed sample from all over it."""
    ids = np.concatenate([group.to_numpy() for group in read_column(path, "id")], dtype=np.int64)
    rows = _whole_rows(ids, length)
    if not len(rows):
        raise InputError(f"the {path.stem} split is shorter than one row of {length} tokens")
    order = np.random.default_rng(0).permutation(len(rows))
    return rows[order[: max(1, max_tokens // length) if max_tokens else None]]


def _whole_rows(ids: np.ndarray, length: int) -> np.ndarray:
    return ids[: len(ids) // length * length].reshape(-1, length)
