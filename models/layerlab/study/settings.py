"""A study: everything that a user can set."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from .data_settings import Source, Split, Task, Tokenizer
from .fields import Name, OneOrMore, Settings
from .search_settings import Search
from .training_settings import Finetune, Pretrain, Size

CONTROLS = ("majority", "untrained")
RESERVED_TASKS = ("mlm", "average")


class Model(Settings):
    """A zoo name or an architecture file, alone or with settings of its own."""

    architecture: str
    name: Name
    size: Size | None = None
    pretrain: dict[str, Any] = {}
    """Keys of `pretrain` that differ for this model."""

    @model_validator(mode="before")
    @classmethod
    def _named_after_architecture(cls, data: object) -> object:
        if isinstance(data, str):
            data = {"architecture": data}
        if isinstance(data, dict) and isinstance(data.get("architecture"), str):
            return {"name": Path(data["architecture"]).stem, **data}
        return data

    @model_validator(mode="after")
    def _same_test_rows(self) -> Self:
        if "length" in self.pretrain:
            raise ValueError("`length` sets the test rows, so it is the same for all models")
        return self


class Study(Settings):
    name: Name
    """Results go to `results/<name>/`."""
    description: str = ""
    corpus: Annotated[list[Source], Field(min_length=1), OneOrMore]
    split: Split = Split()
    tokenizer: Tokenizer = Tokenizer()
    size: Size = Size.model_validate("tiny")
    models: Annotated[list[Model], OneOrMore]
    baseline: str = "ltg-bert"
    """The architecture of the `untrained` row, and the default cap on a search's cost."""
    plugins: Annotated[list[Path], OneOrMore] = []
    """Python files that register further layer types."""
    searches: Annotated[list[Search], OneOrMore] = []
    pretrain: Pretrain = Pretrain()
    tasks: list[Task] = []
    finetune: Finetune = Finetune()
    accept_older_code: bool = False
    """Reuse finished artifacts whose settings match even if layerlab's code has changed since."""

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        winners = [name for search in self.searches for name in search.winners]
        if not self.models and not winners:
            raise ValueError("a study needs at least one model or search")
        for kind, names in [
            ("model", [*CONTROLS, *winners, *(model.name for model in self.models)]),
            ("task", [*RESERVED_TASKS, *(task.name for task in self.tasks)]),
        ]:
            name, count = Counter(name.casefold() for name in names).most_common(1)[0]
            if count > 1:
                raise ValueError(f"the {kind} name {name!r} is taken; give it another `name`")
        return self
