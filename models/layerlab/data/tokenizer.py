"""The tokenizer stage: byte-level BPE, which covers any script and is reproducible."""

import math
from pathlib import Path
from typing import Any

from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

from ..files import write_text
from ..study import data_settings
from ..study.artifacts import Artifact
from ..study.digests import file_sha256
from .parquet import read_column
from .vocabulary import CLS, SEP, SPECIAL_TOKENS

TOKENIZER_FILE = "tokenizer.json"


def build(artifact: Artifact[data_settings.Tokenizer]) -> dict[str, Any]:
    split = artifact.inputs["split"]
    stride = math.ceil(split.facts["words"]["train"] / artifact.settings.max_words)
    lines = (
        [line for text in group.to_pylist()[::stride] for line in text.split("\n")]
        for group in read_column(split.folder / "train.parquet", "text")
    )
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=artifact.settings.vocab_size,
        special_tokens=list(SPECIAL_TOKENS),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(lines, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]",
        pair="[CLS] $A [SEP] $B:1 [SEP]:1",
        special_tokens=[("[CLS]", CLS), ("[SEP]", SEP)],
    )
    path = artifact.folder / TOKENIZER_FILE
    write_text(path, tokenizer.to_str())
    return {"vocab_size": tokenizer.get_vocab_size(), "content": file_sha256(path)}


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    tokenizer.encode_special_tokens = True  # "[MASK]" in a user's text is text
    return tokenizer
