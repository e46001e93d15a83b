"""The arithmetic of relative and rotary positions."""

import math

import torch
from torch import Tensor

EXACT_DISTANCE = 16  # distances up to this have a bucket each; farther ones share log-spaced ones
FARTHEST_DISTANCE = 511
BUCKETS = 4 * EXACT_DISTANCE - 1
ROTARY_BASE = 10_000


def relative_buckets(distances: Tensor) -> Tensor:
    """The relative table's row for a query that stands each distance after its key."""
    steps = distances.abs().clamp_max(FARTHEST_DISTANCE)
    share = (steps / EXACT_DISTANCE).log() / math.log(FARTHEST_DISTANCE / EXACT_DISTANCE)
    far = EXACT_DISTANCE + ((EXACT_DISTANCE - 1) * share).ceil().clamp(0, EXACT_DISTANCE - 1)
    return BUCKETS // 2 + distances.sign() * torch.minimum(steps, far.long())


def scores_by_offset(x: Tensor, table: Tensor) -> Tensor:
    """Entry [b, h, i, j] is x[b, h, i] . table[h, length + j - i]; table is [heads, 2 length, _].

    One product against every offset and a sheared view of it are twice as fast as a gather.
    """
    batch, heads, length, _ = x.shape
    by_head = x.transpose(0, 1).flatten(1, 2)
    products = torch.bmm(by_head, table.mT)  # [heads, batch * length, 2 length]
    matrix = 2 * length * length
    strides = (matrix, batch * matrix, 2 * length - 1, 1)
    return products.as_strided((batch, heads, length, length), strides, length)


def rotation(length: int, head_width: int, device: torch.device) -> Tensor:
    """Cosines and signed sines, [2, length, head width], for `rotate`."""
    speeds = (
        torch.arange(0, head_width, 2, device=device) * -math.log(ROTARY_BASE) / head_width
    ).exp()
    angles = torch.arange(length, device=device)[:, None] * speeds
    sines = angles.sin()
    return torch.stack([angles.cos().repeat(1, 2), torch.cat([-sines, sines], 1)])


def rotate(x: Tensor, by: Tensor) -> Tensor:
    """Turn channel i of x [..., length, head width] with channel i of its second half."""
    cosines, sines = by.to(x.dtype)
    return torch.addcmul(x * cosines, x.roll(x.shape[-1] // 2, -1), sines)
