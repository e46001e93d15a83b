"""The task stage: read and check a task's examples, and hold back a slice of its training set."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..study.artifacts import Artifact
from ..study.data_settings import TaskData
from ..study.digests import digest
from ..study.stages import TaskStage
from . import remote, toy_language
from .parquet import write_table
from .tables import Row, read_rows, well_formed

UNLABELLED = "-1"
MAX_CLASSES = 10_000


@dataclass
class Examples:
    places: list[str] = field(default_factory=list)
    texts: list[tuple[str, ...]] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    unlabelled: int = 0


def build(artifact: Artifact[TaskStage]) -> dict[str, Any]:
    data, name = artifact.settings.data, artifact.label
    commit = remote.hub_commit(data.hub, data.revision) if data.hub else None
    splits = {
        split: _collect(_rows(artifact.settings, split, commit), data, f"task {name}: {split}")
        for split in ["train", *data.dev]
    }
    classes = data.classes or _classes(splits["train"], name)
    tables = {
        split: _table(examples, classes, numbered=bool(data.classes))
        for split, examples in splits.items()
    }
    if len(tables["train"]["label"].unique()) < 2:
        raise InputError(f"task {name}: every training example has the same label")

    kept, held_back = _hold_back(splits["train"].texts, data)
    if not len(kept):
        raise InputError(f"task {name}: too few distinct training examples to hold some back")
    tables |= {"train": tables["train"].take(kept), "held_back": tables["train"].take(held_back)}
    for split, table in tables.items():
        write_table(artifact.folder / f"{split}.parquet", table)
    seen = set(splits["train"].texts)
    return {
        "classes": classes,
        "dev": list(data.dev),
        "examples": {split: len(table) for split, table in tables.items()},
        "unlabelled": {split: examples.unlabelled for split, examples in splits.items()},
        "also_in_train": {
            split: sum(texts in seen for texts in splits[split].texts) for split in data.dev
        },
        "revision": commit,
        "content": digest([[examples.texts, examples.labels] for examples in splits.values()]),
    }


def _rows(settings: TaskStage, split: str, commit: str | None) -> Iterable[Row]:
    data = settings.data
    wanted, location = [*data.text, data.label], data.dev.get(split, data.train)
    if data.hub and commit:
        return remote.hub_rows(data.hub, data.config, commit, location, wanted)
    if data.generated:
        return toy_language.task(data.generated, location)
    return read_rows(settings.files[split], wanted, data.columns)


def _collect(rows: Iterable[Row], data: TaskData, what: str) -> Examples:
    examples = Examples()
    for where, (*texts, raw_label) in rows:
        if not _is_value(raw_label) or not str(raw_label).strip():
            raise InputError(f"{where}: no label; write {UNLABELLED} to leave the row out")
        label = re.sub(r"^(-?\d+)\.0+$", r"\1", str(raw_label).strip())  # 1.0 is the class 1
        if label == UNLABELLED and label not in (data.classes or ()):
            examples.unlabelled += 1
            continue
        if not all(map(_is_value, texts)) or not "".join(map(str, texts)).strip():
            raise InputError(f"{where}: expected text, not {texts!r:.80}")
        examples.places.append(where)
        examples.texts.append(tuple(well_formed(str(text)).strip() for text in texts))
        examples.labels.append(label)
    if not examples.labels:
        raise InputError(f"{what} has no labelled examples")
    return examples


def _is_value(value: object) -> bool:
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def _classes(train: Examples, name: str) -> list[str]:
    spellings: dict[str, str] = {}
    for where, label in zip(train.places, train.labels, strict=True):
        if (first := spellings.setdefault(label.casefold(), label)) != label:
            raise InputError(f"{where}: label {label!r} is also spelled {first!r}; keep to one")
    if len(spellings) > MAX_CLASSES:
        raise InputError(f"task {name} has over {MAX_CLASSES} different labels")
    return sorted(spellings.values(), key=_numbers_by_value)


def _numbers_by_value(label: str) -> tuple[int, str]:
    return (int(label) if label.isdecimal() else -1), label


def _table(examples: Examples, classes: list[str], numbered: bool) -> pa.Table:
    by_name = {name: index for index, name in enumerate(classes)}
    if numbered and not by_name.keys() & set(examples.labels):
        by_name = {str(index): index for index in range(len(classes))}
    for where, label in zip(examples.places, examples.labels, strict=True):
        if label not in by_name:
            raise InputError(
                f"{where}: label {label!r:.80} is none of the classes {list(by_name)!s:.200}"
            )
    texts = dict(zip(("text", "second_text"), zip(*examples.texts, strict=True), strict=False))
    return pa.table({**texts, "label": [by_name[label] for label in examples.labels]})


def _hold_back(texts: list[tuple[str, ...]], data: TaskData) -> tuple[np.ndarray, np.ndarray]:
    """Indices to train on and to hold back; copies of an example stay on one side."""
    order = np.random.default_rng(0).permutation(len(texts))
    count = min(max(1, round(data.held_back_share * len(texts))), data.max_held_back)
    held_texts = {texts[index] for index in order[:count]}
    held = np.array([texts[index] in held_texts for index in order])
    return order[~held][: data.max_train], order[held]
