"""Attention whose formula is given as a graph of primitives."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..formula import CHANNELS, TOKENS, Formula
from ..positions import rotate
from ..spec import Shape
from .attention import attend
from .base import LAYERS, Context, Layer, merge_heads, project_to_heads

EPS = 1e-6


def _cosine(left: Tensor, right: Tensor) -> Tensor:
    return F.normalize(left, dim=-1, eps=EPS) @ F.normalize(right, dim=-1, eps=EPS).mT


def _distance(left: Tensor, right: Tensor) -> Tensor:
    squares = left.square().sum(-1, keepdim=True) + right.square().sum(-1, keepdim=True).mT
    return (squares - 2 * left @ right.mT).clamp_min(EPS).sqrt()


_ELEMENTWISE: dict[str, Callable[..., Tensor]] = {
    "neg": torch.neg,
    "logsigmoid": F.logsigmoid,
    "softsign": F.softsign,
    "add": torch.add,
}
_CONTRACTIONS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "matmul": torch.matmul,
    "cosine": _cosine,
    "distance": _distance,
}


@LAYERS.register("graph-attention")
class GraphAttention(Layer):
    def __init__(self, shape: Shape, formula: str) -> None:
        super().__init__()
        graph = Formula.parse(formula)
        self.heads, self.scale, self.inputs = shape.heads, shape.head_width**-0.5, graph.inputs
        for name in self.inputs:
            self.add_module(name, nn.Linear(shape.width, shape.width))
        self.out = nn.Linear(shape.width, shape.width)
        self.dropout = nn.Dropout(0.0)

        # The graph as a program: each step appends one value to those of the inputs.
        results = graph.as_attention() or (graph,)
        nodes = [Formula(name) for name in self.inputs]
        nodes = list(dict.fromkeys(nodes + [node for result in results for node in result.walk()]))
        self.steps = [
            (
                node.operation,
                [nodes.index(x) for x in node.operands],
                node.operands[0].axes[1] == TOKENS,
            )
            for node in nodes[len(self.inputs) :]
        ]
        self.results = [nodes.index(result) for result in results]
        self.graph, self.head_width = graph, shape.head_width

    def mixing_flops(self, length: int, relative: bool) -> int:
        size = {TOKENS: length, CHANNELS: self.head_width}
        products = [node for node in self.graph.operations if node.operation in _CONTRACTIONS]
        axes = [(*node.axes, node.operands[0].axes[1]) for node in products]
        return 2 * self.heads * sum(size[a] * size[b] * size[c] for a, b, c in axes) // length

    def forward(self, x: Tensor, context: Context) -> Tensor:
        maps = [getattr(self, name) for name in self.inputs]
        values = project_to_heads(x, self.heads, *maps)
        if context.rotation is not None:
            values = [
                rotate(value, context.rotation) if name in ("q", "k") else value
                for name, value in zip(self.inputs, values, strict=True)
            ]
        for operation, operands, over_tokens in self.steps:
            key_mask = context.key_mask if over_tokens else None
            values.append(self._apply_step(operation, [values[i] for i in operands], key_mask))
        if len(self.results) == 1:
            return self.out(merge_heads(values[self.results[0]]))
        q, transposed_k, v = (values[i] for i in self.results)
        # The fused kernels need each vector's channels next to each other.
        q, k, v = q.contiguous(), transposed_k.mT.contiguous(), v.contiguous()
        return self.out(
            merge_heads(attend(q, k, v, self.scale, context.padding_bias, self.dropout))
        )

    def _apply_step(self, operation: str, operands: list[Tensor], mask: Tensor | None) -> Tensor:
        """`mask` is given where the first operand's last axis runs over padded tokens."""
        first = operands[0]
        if operation in _ELEMENTWISE:
            return _ELEMENTWISE[operation](*operands)
        if operation == "scale":
            return first * self.scale
        if operation == "transpose":
            return first.mT
        if operation == "softmax":
            return (first if mask is None else first.masked_fill(~mask, float("-inf"))).softmax(-1)
        second = operands[1]
        if mask is not None:
            first = first.masked_fill(~mask, 0)
            second = second.masked_fill(~(mask.mT if operation == "matmul" else mask), 0)
        return _CONTRACTIONS[operation](first, second)
