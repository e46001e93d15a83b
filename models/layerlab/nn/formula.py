"""Attention formulas: graphs of AutoBERT-Zero's primitives, checked with symbolic shapes."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

from .spec import ArchitectureError

INPUTS = ("q", "k", "v", "p")
UNARY = ("neg", "logsigmoid", "softsign", "scale", "softmax", "transpose")
BINARY = ("add", "matmul", "cosine", "distance")
MAX_CHARACTERS = 1000

# Axes are symbols, so that a graph is never legal merely because the two sizes happen to be equal.
TOKENS, CHANNELS = "n", "d"
Axes = tuple[str, str]


@dataclass(frozen=True)
class Formula:
    """An input, or an operation on sub-formulas. Equal sub-formulas are one node of the graph."""

    operation: str
    operands: tuple["Formula", ...] = ()

    @classmethod
    @lru_cache(maxsize=2**14)
    def parse(cls, text: str) -> Self:
        """Read a formula such as `matmul(softmax(scale(matmul(q, transpose(k)))), v)`."""
        if len(text) > MAX_CHARACTERS:
            raise ArchitectureError(f"a formula has at most {MAX_CHARACTERS} characters")
        try:
            formula = cls._from_syntax(ast.parse(text.strip(), mode="eval").body)
        except SyntaxError as error:
            raise ArchitectureError(f"cannot read formula {text!r}: {error.msg}") from None
        if formula.axes != (TOKENS, CHANNELS):
            raise ArchitectureError(f"{formula} ends as {' x '.join(formula.axes)}, not n x d")
        return formula

    @classmethod
    def _from_syntax(cls, node: ast.expr) -> Self:
        match node:
            case ast.Name(id=name) if name in INPUTS:
                return cls(name)
            case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]) if name in {
                1: UNARY,
                2: BINARY,
            }.get(len(operands), ()):
                return cls(name, tuple(cls._from_syntax(operand) for operand in operands))
        raise ArchitectureError(
            f"{ast.unparse(node)!r} is not an input ({', '.join(INPUTS)}), an operation on one "
            f"operand ({', '.join(UNARY)}) or on two ({', '.join(BINARY)})"
        )

    @cached_property
    def axes(self) -> Axes:
        """The result's symbolic shape; raises where operands do not fit together."""
        match self.operation, [operand.axes for operand in self.operands]:
            case _, []:
                return TOKENS, CHANNELS
            case "transpose", [(rows, columns)]:
                return columns, rows
            case _, [only]:
                return only
            case "add", [left, right] if left == right:
                return left
            case "matmul", [left, right] if left[1] == right[0]:
                return left[0], right[1]
            case "cosine" | "distance", [left, right] if left[1] == right[1]:
                return left[0], right[0]
        shapes = " and ".join(" x ".join(operand.axes) for operand in self.operands)
        raise ArchitectureError(f"{self} cannot combine {shapes}")

    def walk(self) -> Iterator["Formula"]:
        """Every sub-formula, operands before the operation that uses them."""
        for operand in self.operands:
            yield from operand.walk()
        yield self

    @cached_property
    def operations(self) -> tuple["Formula", ...]:
        """The distinct nodes other than inputs, in an order in which they can be computed."""
        return tuple(dict.fromkeys(node for node in self.walk() if node.operands))

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        used = {node.operation for node in self.walk()}
        return tuple(name for name in INPUTS if name in used)

    def as_attention(self) -> tuple["Formula", "Formula", "Formula"] | None:
        """(A, B, C) if this is matmul(softmax(scale(matmul(A, B))), C) with A of shape n x d."""
        match self:
            case Formula(
                "matmul",
                (Formula("softmax", (Formula("scale", (Formula("matmul", (a, b)),)),)), c),
            ) if a.axes == c.axes == b.axes[::-1] == (TOKENS, CHANNELS):
                return a, b, c
        return None

    def __str__(self) -> str:
        if not self.operands:
            return self.operation
        return f"{self.operation}({', '.join(map(str, self.operands))})"
