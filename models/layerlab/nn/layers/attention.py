"""Multi-head self-attention, with LTG-BERT's disentangled terms under relative positions."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..spec import Shape
from .base import LAYERS, Context, Layer, merge_heads, project, split_heads


def attend(
    q: Tensor, k: Tensor, v: Tensor, scale: float, bias: Tensor | None, dropout: nn.Dropout
) -> Tensor:
    """softmax(scale q k^T + bias) v, with q, k and v as [batch, heads, length, head width]."""
    if q.device.type == "cpu" and q.dtype == torch.bfloat16:
        # On CPUs the fused kernel's bf16 backward pass is several times slower than plain products.
        scores = (q * scale) @ k.mT
        return dropout((scores if bias is None else scores.add_(bias)).softmax(-1)) @ v
    rate = dropout.p if dropout.training else 0.0
    bias = None if bias is None else bias.to(q.dtype)
    return F.scaled_dot_product_attention(q, k, v, bias, dropout_p=rate, scale=scale)


def scores_by_offset(x: Tensor, table: Tensor) -> Tensor:
    """Entry [b, h, i, j] is x[b, h, i] . table[h, length + j - i]; table is [heads, 2 length, _].

    One product against every offset and a sheared view of it are twice as fast as a gather.
    """
    batch, heads, length, _ = x.shape
    products = x.transpose(0, 1).flatten(1, 2) @ table.mT  # [heads, batch * length, 2 length]
    matrix = 2 * length * length
    strides = (matrix, batch * matrix, 2 * length - 1, 1)
    return products.as_strided((batch, heads, length, length), strides, length)


@LAYERS.register("attention")
class Attention(Layer):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads, self.head_width = shape.heads, shape.head_width
        self.q = nn.Linear(shape.width, shape.width)
        self.k = nn.Linear(shape.width, shape.width)
        self.v = nn.Linear(shape.width, shape.width)
        self.out = nn.Linear(shape.width, shape.width)
        self.dropout = nn.Dropout(0.0)

    def mixing_flops(self, length: int, relative: bool) -> int:
        return (4 if relative else 2) * 2 * length * self.heads * self.head_width

    def forward(self, x: Tensor, context: Context) -> Tensor:
        q, k, v = (split_heads(part, self.heads) for part in project(x, self.q, self.k, self.v))
        scale, bias = self.head_width**-0.5, context.padding_bias
        if context.relative is not None:
            scale = (3 * self.head_width) ** -0.5
            positional = self._position_scores(q, k, context, scale)
            bias = positional if bias is None else positional.add_(bias)
        return self.out(merge_heads(attend(q, k, v, scale, bias, self.dropout)))

    def _position_scores(self, q: Tensor, k: Tensor, context: Context, scale: float) -> Tensor:
        assert context.buckets is not None
        relative_q, relative_k = project(self.dropout(context.relative), self.q, self.k)
        # Distances are query minus key: the reverse of offsets from a query, not from a key.
        for_queries = split_heads(
            relative_k.index_select(0, context.buckets[1:].flip(0)), self.heads
        )
        for_keys = split_heads(relative_q.index_select(0, context.buckets[:-1]), self.heads)
        return scores_by_offset(q, for_queries * scale) + scores_by_offset(k, for_keys * scale).mT
