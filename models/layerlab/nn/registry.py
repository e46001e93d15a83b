"""Names under which architecture files refer to classes."""

import inspect
from collections.abc import Callable
from typing import Generic, TypeVar

from .spec import ArchitectureError, Choice

Base = TypeVar("Base")
Registered = TypeVar("Registered", bound=type)

_OPTION_TYPES = {bool: (bool,), int: (int,), float: (float, int), str: (str,)}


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
        signature = inspect.signature(cls)
        try:
            signature.bind(*arguments, **choice.options)
        except TypeError as error:
            raise ArchitectureError(f"{self.kind} {choice.type!r}: {error}") from None
        for name, parameter in signature.parameters.items():
            allowed = _OPTION_TYPES.get(parameter.annotation)
            if allowed and name in choice.options and type(choice.options[name]) not in allowed:
                wanted, found = allowed[0].__name__, choice.options[name]
                raise ArchitectureError(
                    f"{choice.type}: {name} must be of type {wanted}, not {found!r}"
                )
        return cls(*arguments, **choice.options)
