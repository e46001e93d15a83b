"""Token embeddings and the two position schemes."""

import math

import torch
from torch import Tensor, nn

from .layers.base import PLAIN_NORM_EPS, Context
from .spec import Shape
from .wirings import POST_NORM_EPS

SEGMENTS = 2
EXACT_DISTANCE = (
    16  # distances up to this have a bucket each; farther ones share log-spaced buckets
)
FARTHEST_DISTANCE = 511
BUCKETS = 4 * EXACT_DISTANCE - 1


def relative_bucket(distance: int) -> int:
    """The row of the relative table for a query that stands `distance` after its key."""
    steps = min(abs(distance), FARTHEST_DISTANCE)
    if steps > EXACT_DISTANCE:
        share = math.log(steps / EXACT_DISTANCE) / math.log(FARTHEST_DISTANCE / EXACT_DISTANCE)
        steps = EXACT_DISTANCE + math.ceil((EXACT_DISTANCE - 1) * share)
    return BUCKETS // 2 + (steps if distance > 0 else -steps)


def wiring_norm(width: int, pre_norm: bool) -> nn.LayerNorm:
    """BERT's affine norm under post-norm, LTG-BERT's plain one otherwise."""
    eps = PLAIN_NORM_EPS if pre_norm else POST_NORM_EPS
    return nn.LayerNorm(width, eps=eps, elementwise_affine=not pre_norm)


class Embeddings(nn.Module):
    """Turns token ids into the first layer's input and the context that all layers share."""

    buckets: Tensor

    def __init__(self, shape: Shape, positions: str, pre_norm: bool) -> None:
        super().__init__()
        self.absolute = positions == "absolute"
        self.token = nn.Embedding(shape.vocab_size, shape.token_width)
        self.norm = wiring_norm(shape.token_width, pre_norm)
        self.dropout = nn.Dropout(0.0)
        narrow = shape.token_width != shape.width
        self.project = nn.Linear(shape.token_width, shape.width) if narrow else nn.Identity()
        if self.absolute:
            self.position = nn.Embedding(shape.max_length, shape.token_width)
            self.segment = nn.Embedding(SEGMENTS, shape.token_width)
        else:
            self.relative = nn.Embedding(BUCKETS, shape.width)
            self.relative_norm = nn.LayerNorm(shape.width, eps=PLAIN_NORM_EPS)
            distances = range(-shape.max_length, shape.max_length + 1)
            buckets = torch.tensor([relative_bucket(distance) for distance in distances])
            self.register_buffer("buckets", buckets, persistent=False)

    def forward(
        self, ids: Tensor, mask: Tensor | None, segments: Tensor | None
    ) -> tuple[Tensor, Context]:
        x, length, context = self.token(ids), ids.shape[1], Context()
        if mask is not None:
            context = Context(mask, torch.where(mask, 0.0, -math.inf)[:, None, None, :])
        if self.absolute:
            x = x + self.position.weight[:length]
            x = x + (self.segment.weight[0] if segments is None else self.segment(segments))
        else:
            centre = len(self.buckets) // 2
            context = context._replace(
                relative=self.relative_norm(self.relative.weight),
                buckets=self.buckets[centre - length : centre + length + 1],
            )
        return self.project(self.dropout(self.norm(x))).to(x.dtype), context
