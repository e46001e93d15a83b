"""The tokens stage: each split as one stream of ids, with [SEP] after every line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tokenizers import Tokenizer, normalizers, pre_tokenizers

from ..progress import Progress
from ..study.artifacts import Artifact
from .parquet import batched, read_column, table_writer, write_table
from .split import SPLITS
from .vocabulary import load_tokenizer, specials_of, vocabulary_size

SCHEMA = pa.schema({"id": pa.int32()})
TOKENS_PER_GROUP = 2**18
GROUPS_AT_ONCE = 4  # of sections
SPACE_BEFORE_SPACE = r" [\s\p{Z}\p{Cc}]"  # such a run is split in its own way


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


def encode_lines(tokenizer: Tokenizer, lines: pa.Array) -> np.ndarray:
    """Stripped, non-empty lines. If the tokenizer allows, each distinct word is encoded once."""
    if _encodes_words_alone(tokenizer):
        words = pc.replace_substring(lines, " ", "\n")
        lines = pc.if_else(pc.match_substring_regex(lines, SPACE_BEFORE_SPACE), lines, words)
    # Each line then ends in an empty piece, which stands for the separator.
    pieces = pc.split_pattern(pc.binary_join_element_wise(lines, "", "\n"), "\n")
    pieces = pieces.flatten().dictionary_encode()
    texts, separator = pieces.dictionary.to_pylist(), [specials_of(tokenizer).sep]
    encodings = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
    ids = [found.ids if text else separator for text, found in zip(texts, encodings, strict=True)]
    return pa.array(ids, pa.list_(pa.int32())).take(pieces.indices).flatten().to_numpy()


def _encodes_words_alone(tokenizer: Tokenizer) -> bool:
    splitter = tokenizer.pre_tokenizer
    return (
        isinstance(splitter, pre_tokenizers.ByteLevel)
        and splitter.add_prefix_space
        and splitter.use_regex
        and isinstance(tokenizer.normalizer, normalizers.NFC | None)
        and all(token.special for token in tokenizer.get_added_tokens_decoder().values())
    )


def _even_groups(tokenizer: Tokenizer, sections: Path) -> Iterator[np.ndarray]:
    pending = np.empty(0, np.int32)
    for groups in batched(read_column(sections, "text"), GROUPS_AT_ONCE):
        texts = pa.concat_arrays([chunk for group in groups for chunk in group.chunks])
        lines = pc.split_pattern(texts, "\n").flatten()
        pending = np.concatenate([pending, encode_lines(tokenizer, lines)])
        while len(pending) >= TOKENS_PER_GROUP:
            yield pending[:TOKENS_PER_GROUP]
            pending = pending[TOKENS_PER_GROUP:]
    if len(pending):
        yield pending
