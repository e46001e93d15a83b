"""The split stage: drop duplicate sections, then divide the rest into train, search and test."""

import math
from contextlib import ExitStack
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from ..errors import InputError
from ..study.artifacts import Artifact
from ..study.data_settings import Split
from .corpus import SCHEMA, SECTIONS_PER_GROUP
from .parquet import table_writer

SPLITS = ("train", "search", "test")
MIN_SECTIONS = 20
MIN_HELD_OUT_SECTIONS = 5
DUPLICATE = -1


def build(artifact: Artifact[Split]) -> dict[str, Any]:
    files = [source.folder / "sections.parquet" for source in artifact.inputs.values()]
    hashes = np.concatenate(
        [pq.read_table(file, columns=["hash"])["hash"].to_numpy() for file in files]
    )
    assigned = assign_splits(hashes, artifact.settings)

    words, offset = dict.fromkeys(SPLITS, 0), 0
    with ExitStack() as stack:
        writers = [
            stack.enter_context(table_writer(artifact.folder / f"{split}.parquet", SCHEMA))
            for split in SPLITS
        ]
        for batch in (
            batch
            for file in files
            for batch in pq.ParquetFile(file).iter_batches(SECTIONS_PER_GROUP)
        ):
            for index, split in enumerate(SPLITS):
                if chosen := batch.filter(assigned[offset : offset + len(batch)] == index):
                    writers[index].write_batch(chosen)
                    words[split] += int(chosen["words"].to_numpy().sum())
            offset += len(batch)
    return {
        "words": words,
        "sections": len(hashes),
        "duplicates": int((assigned == DUPLICATE).sum()),
    }


def assign_splits(hashes: np.ndarray, settings: Split) -> np.ndarray:
    """Each section's index into SPLITS. The lowest hashes are held out, whatever their order."""
    _, first_places = np.unique(hashes, return_index=True)
    if len(first_places) < MIN_SECTIONS:
        raise InputError(
            f"corpus: {len(first_places)} distinct sections (of a few hundred words each) are too "
            f"few to split; it takes {MIN_SECTIONS}"
        )
    held_out = max(math.floor(settings.held_out_share * len(first_places)), MIN_HELD_OUT_SECTIONS)
    held_out = min(held_out, settings.max_held_out_sections)
    assigned = np.full(len(hashes), DUPLICATE, np.int8)
    assigned[first_places] = SPLITS.index("train")
    assigned[first_places[:held_out]] = SPLITS.index("test")
    assigned[first_places[held_out : 2 * held_out]] = SPLITS.index("search")
    return assigned
