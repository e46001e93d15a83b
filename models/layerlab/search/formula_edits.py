"""Random edits that turn one legal attention formula into another."""

from collections.abc import Callable
from random import Random

from ..nn.formula import BINARY, INPUTS, MAX_CHARACTERS, UNARY, Formula
from ..nn.spec import ArchitectureError

ORDINARY_ATTENTION = Formula.parse("matmul(softmax(scale(matmul(q, transpose(k)))), v)")
MIN_INPUTS = 2

Placement = tuple[int, str]  # an operation at its place in a formula's list of operations
Chooser = Callable[[list[Placement]], Placement]


def edit(formula: Formula, max_operations: int, rng: Random, choose: Chooser) -> Formula:
    """Replace, insert or delete a node, or rewire an operand; `choose` picks any new operation."""
    while True:
        kind = rng.choice(("replace", "insert", "delete", "rewire"))
        node = rng.choice(
            formula.operations + (tuple(map(Formula, formula.inputs)) if kind == "insert" else ())
        )
        other = rng.choice(
            [*map(Formula, INPUTS), *(x for x in formula.operations if node not in x.walk())]
        )
        legal: dict[Placement, Formula] = {}
        for replacement in _replacements(kind, node, other, rng):
            edited = _substitute(formula, node, replacement)
            if edited != formula and is_legal(edited, max_operations):
                place = edited.operations.index(replacement) if replacement.operands else -1
                legal.setdefault((place, replacement.operation), edited)
        if legal:
            return legal[(choose if kind in ("replace", "insert") else rng.choice)(list(legal))]


def is_legal(formula: Formula, max_operations: int) -> bool:
    try:
        fits = formula.axes == ORDINARY_ATTENTION.axes
    except ArchitectureError:
        return False
    small = len(formula.operations) <= max_operations and len(str(formula)) <= MAX_CHARACTERS
    return fits and small and len(formula.inputs) >= MIN_INPUTS


def _replacements(kind: str, node: Formula, other: Formula, rng: Random) -> list[Formula]:
    if kind == "delete":
        return list(node.operands)
    if kind == "rewire":
        operands = list(node.operands)
        operands[rng.randrange(len(operands))] = other
        return [Formula(node.operation, tuple(operands))]
    first, second = (node, other) if kind == "insert" else (*node.operands, other)[:2]
    # Without the choice to transpose, no single edit could turn a product into a cosine.
    turned = (
        second.operands[0] if second.operation == "transpose" else Formula("transpose", (second,))
    )
    unary = [Formula(operation, (first,)) for operation in UNARY]
    return unary + [
        Formula(operation, (first, right)) for operation in BINARY for right in (second, turned)
    ]


def _substitute(formula: Formula, old: Formula, new: Formula) -> Formula:
    if formula == old:
        return new
    return Formula(formula.operation, tuple(_substitute(x, old, new) for x in formula.operands))
