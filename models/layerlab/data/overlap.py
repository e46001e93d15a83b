"""The overlap stage: how many of a task's reported examples have text that pretraining saw."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from ..study.artifacts import Artifact
from .parquet import read_column
from .tasks import texts_of
from .vocabulary import load_tokenizer

MIN_TOKENS = 8  # a shorter text stands in any large corpus by chance
MAX_TOKENS = 64  # of a longer text, the start is looked for
SIEVE_BITS = 24


def build(artifact: Artifact[Any]) -> dict[str, Any]:
    task, tokens = artifact.inputs["task"], artifact.inputs["tokens"]
    tokenizer = load_tokenizer(tokens.inputs["tokenizer"].folder)
    # By their first tokens: the texts to look for, and the examples that hold each.
    sought: dict[bytes, dict[bytes, set[tuple[str, int]]]] = defaultdict(lambda: defaultdict(set))
    for split in task.facts["reported"]:
        for texts in zip(*texts_of(pq.read_table(task.folder / f"{split}.parquet")), strict=True):
            for row, found in enumerate(
                tokenizer.encode_batch_fast(texts, add_special_tokens=False)
            ):
                if len(ids := np.array(found.ids[:MAX_TOKENS], np.int32)) >= MIN_TOKENS:
                    sought[ids[:MIN_TOKENS].tobytes()][ids.tobytes()].add((split, row))
    sieve = np.zeros(2**SIEVE_BITS, bool)
    sieve[_window_hashes(np.frombuffer(b"".join(sought), np.int32))[::MIN_TOKENS]] = True

    seen: set[tuple[str, int]] = set()
    ids = np.empty(0, np.int32)
    for group in read_column(tokens.folder / "train.parquet", "id"):
        ids = np.concatenate([ids[-MAX_TOKENS:], group.to_numpy()])
        for start in np.flatnonzero(sieve[_window_hashes(ids)]):
            window = ids[start : start + MAX_TOKENS].tobytes()
            for text, examples in sought.get(ids[start : start + MIN_TOKENS].tobytes(), {}).items():
                if window.startswith(text):
                    seen |= examples
    splits = [split for split, _ in seen]
    return {"also_in_corpus": {split: splits.count(split) for split in task.facts["reported"]}}


def _window_hashes(ids: np.ndarray) -> np.ndarray:
    hashes = np.zeros(max(0, len(ids) - MIN_TOKENS + 1), np.uint32)
    for offset in range(MIN_TOKENS):
        hashes += ids[offset : offset + len(hashes)].view(np.uint32)
        hashes *= 2654435761
    return hashes >> (32 - SIEVE_BITS)
