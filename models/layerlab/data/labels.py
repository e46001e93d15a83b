"""A task's labels as written, to class numbers or to numeric targets."""

import math
import re
from collections.abc import Sequence

from ..errors import InputError

UNLABELLED = "-1"
MAX_CLASSES = 10_000
_FRACTION = re.compile(r"-?\d*[.,]\d+")
_DECIMAL_COMMA = re.compile(r"-?\d+,(\d{1,2}|\d{4,})|-?0,\d+")  # 1,000 could be a thousand

Label = tuple[str, str]  # where it stands, and its text


def tidy_label(raw: object) -> str:
    return re.sub(r"^(-?\d+)\.0+$", r"\1", str(raw).strip())  # 1.0 is the class 1


def find_classes(train: Sequence[Label], task: str) -> list[str]:
    spellings: dict[str, str] = {}
    for where, label in train:
        if _FRACTION.fullmatch(label):
            raise InputError(
                f"{where}: label {label!r} is a fraction. Give task {task} `regression: true`, or "
                "list its `classes`"
            )
        if (first := spellings.setdefault(label.casefold(), label)) != label:
            raise InputError(f"{where}: label {label!r} is also spelled {first!r}; keep to one")
    if len(spellings) > MAX_CLASSES:
        raise InputError(f"task {task} has over {MAX_CLASSES} different labels")
    return sorted(spellings.values(), key=_numbers_by_value)


def _numbers_by_value(label: str) -> tuple[int, str]:
    return (int(label) if label.isdecimal() else -1), label


def class_numbers(labels: Sequence[Label], classes: list[str], numbered: bool) -> list[int]:
    """With `numbered`, a file may hold the classes' numbers instead of their names."""
    by_name = {name: index for index, name in enumerate(classes)}
    if numbered and not any(label in by_name for _, label in labels):
        by_name = {str(index): index for index in range(len(classes))}
    for where, label in labels:
        if label not in by_name:
            raise InputError(
                f"{where}: label {label!r:.80} is none of the classes {list(by_name)!s:.200}"
            )
    return [by_name[label] for _, label in labels]


def number(label: Label) -> float:
    where, text = label
    try:
        value = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{where}: expected a number such as 3.5, not {text!r:.80}")
    return value
