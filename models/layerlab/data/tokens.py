"""The tokens stage: each split as one stream of ids, with [SEP] after every line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from tokenizers import Tokenizer

from ..progress import Progress
from ..study.artifacts import Artifact
from .parquet import read_column, table_writer, write_table
from .split import SPLITS
from .vocabulary import load_tokenizer, specials_of, vocabulary_size

SCHEMA = pa.schema({"id": pa.int32()})
TOKENS_PER_GROUP = 2**18


def build(artifact: Artifact[Any]) -> dict[str, Any]:
    tokenizer = load_tokenizer(artifact.inputs["tokenizer"].folder)
    counts = np.zeros(vocabulary_size(tokenizer), np.int64)
    totals = dict.fromkeys(SPLITS, 0)
    progress = Progress("tokens", None, "tokens")
    for split in SPLITS:
        with table_writer(artifact.folder / f"{split}.parquet", SCHEMA) as writer:
            for ids in _even_groups(
                tokenizer, artifact.inputs["split"].folder / f"{split}.parquet"
            ):
                writer.write_table(pa.table([ids], SCHEMA.names))
                totals[split] += len(ids)
                if split == "train":
                    counts += np.bincount(ids, minlength=len(counts))
                progress.update(sum(totals.values()))
    write_table(artifact.folder / "counts.parquet", pa.table({"count": counts}))
    facts = artifact.inputs["tokenizer"].facts
    return {"tokens": totals, "tokenizer": facts["content"], "specials": facts["specials"]}


def _even_groups(tokenizer: Tokenizer, sections: Path) -> Iterator[np.ndarray]:
    pending, separator = np.empty(0, np.int32), specials_of(tokenizer).sep
    for group in read_column(sections, "text"):
        ids: list[int] = []
        lines = "\n".join(group.to_pylist()).split("\n")
        for encoding in tokenizer.encode_batch_fast(lines, add_special_tokens=False):
            ids += encoding.ids
            ids.append(separator)
        pending = np.concatenate([pending, np.array(ids, np.int32)])
        while len(pending) >= TOKENS_PER_GROUP:
            yield pending[:TOKENS_PER_GROUP]
            pending = pending[TOKENS_PER_GROUP:]
    if len(pending):
        yield pending
