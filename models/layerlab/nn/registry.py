"""Names under which architecture files refer to classes."""

import inspect
from collections.abc import Callable
from typing import Generic, TypeVar

from .spec import ArchitectureError, Choice

Base = TypeVar("Base")
Registered = TypeVar("Registered", bound=type)


class Registry(Generic[Base]):
    """Maps names to the subclasses of one base class."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.classes: dict[str, type[Base]] = {}

    def register(self, name: str) -> Callable[[Registered], Registered]:
        def add(cls: Registered) -> Registered:
            if name in self.classes:
                raise ArchitectureError(f"there is already a {self.kind} named {name!r}")
            self.classes[name] = cls
            return cls

        return add

    def build(self, choice: Choice, *arguments: object) -> Base:
        if choice.type not in self.classes:
            known = ", ".join(self.classes)
            raise ArchitectureError(f"unknown {self.kind} {choice.type!r}; choose from {known}")
        cls = self.classes[choice.type]
        try:
            inspect.signature(cls).bind(*arguments, **choice.options)
        except TypeError as error:
            raise ArchitectureError(f"{self.kind} {choice.type!r}: {error}") from None
        return cls(*arguments, **choice.options)
