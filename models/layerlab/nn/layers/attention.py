"""Multi-head self-attention, with LTG-BERT's disentangled terms under relative positions."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..spec import Shape
from .base import LAYERS, Context, Layer, is_cpu_bf16, merge_heads, split_heads


def attend(
    q: Tensor, k: Tensor, v: Tensor, scale: float, bias: Tensor | None, dropout: nn.Dropout
) -> Tensor:
    """softmax(scale q k^T + bias) v; q, k and v are [_, _, length, head width]."""
    bias = None if bias is None else bias.to(q.dtype)
    if not is_cpu_bf16(q):
        rate = dropout.p if dropout.training else 0.0
        return F.scaled_dot_product_attention(q, k, v, bias, dropout_p=rate, scale=scale)
    # Here the fused kernel's backward pass is several times slower than plain products.
    scores = (q * scale if scale != 1 else q) @ k.mT
    return dropout((scores if bias is None else scores + bias).softmax(-1)) @ v


def scores_by_offset(x: Tensor, table: Tensor) -> Tensor:
    """Entry [h, b, i, j] is x[h, b, i] . table[h, length + j - i]; table is [heads, 2 length, _].

    One product against every offset and a sheared view of it are twice as fast as a gather.
    """
    heads, batch, length, _ = x.shape
    products = torch.bmm(x.flatten(1, 2), table.mT)  # [heads, batch * length, 2 length]
    matrix = 2 * length * length
    strides = (batch * matrix, matrix, 2 * length - 1, 1)
    return products.as_strided((heads, batch, length, length), strides, length)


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
        # Scaling the query's weights is cheaper than scaling its output or the scores.
        scale = ((1 if context.relative is None else 3) * self.head_width) ** -0.5
        weight = torch.cat([self.q.weight * scale, self.k.weight, self.v.weight])
        bias = torch.cat([self.q.bias * scale, self.k.bias, self.v.bias])
        # One copy brings all three to [heads, batch, length, head width], as the products need.
        projected = F.linear(x, weight, bias).unflatten(-1, (3, self.heads, -1))
        q, k, v = projected.permute(2, 3, 0, 1, 4).contiguous()
        extra = None if context.padding_bias is None else context.padding_bias.transpose(0, 1)
        if context.relative is not None and context.buckets is not None:
            relative = F.linear(self.dropout(context.relative), weight, bias)
            by_distance = split_heads(relative.index_select(0, context.buckets), 3 * self.heads)
            relative_q, relative_k, _ = by_distance.chunk(3)
            # Distances are query minus key: the reverse of offsets from a query, not from a key.
            scores = scores_by_offset(q, relative_k[:, 1:].flip(1))
            scores = scores + scores_by_offset(k, relative_q[:, :-1]).mT
            extra = scores if extra is None else scores.add_(extra.to(scores.dtype))
        return self.out(merge_heads(attend(q, k, v, 1, extra, self.dropout).transpose(0, 1)))
