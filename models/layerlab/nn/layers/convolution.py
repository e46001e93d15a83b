"""LV-BERT's dynamic convolution, AutoBERT-Zero's lightweight one, and a short depthwise one."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..spec import ArchitectureError, Shape
from .base import LAYERS, Context, Layer, is_cpu_bf16, merge_heads, split_heads, truncated_normal_

MAX_KERNEL = 1023


def depthwise_convolution(x: Tensor, taps: Tensor) -> Tensor:
    """Filter each channel of x [batch, length, width] with its row of taps [width, kernel]."""
    if is_cpu_bf16(x) or (x.is_cpu and torch.is_autocast_enabled("cpu")):
        # oneDNN's bf16 kernel never returns for few channels and 15 or more taps.
        with torch.autocast("cpu", enabled=False):
            return depthwise_convolution(x.float(), taps.float()).to(x.dtype)
    width, kernel = taps.shape
    # As an image one row high, x is already in the channels-last layout that the fast kernels need.
    image = x.transpose(1, 2).unsqueeze(2)
    filtered = F.conv2d(image, taps[:, None, None], padding=(0, kernel // 2), groups=width)
    return filtered.squeeze(2).transpose(1, 2)


def band_matrix(taps: Tensor) -> Tensor:
    """Spread taps [..., length, kernel] into [..., length, length], row t centred on column t."""
    length, kernel = taps.shape[-2:]
    # Reading the padded rows back one element shorter shifts row t to the right by t.
    rows = F.pad(taps, (0, length)).flatten(-2)[..., : length * (length + kernel - 1)]
    return rows.unflatten(-1, (length, -1))[..., kernel // 2 : kernel // 2 + length]


def _check_kernel(kernel: int) -> None:
    if kernel % 2 == 0 or not 1 <= kernel <= MAX_KERNEL:
        raise ArchitectureError(f"kernel must be odd, from 1 to {MAX_KERNEL}, not {kernel!r}")


class ShortConvolution(nn.Module):
    """Adds a filtered copy of each channel to another layer's input."""

    def __init__(self, shape: Shape, kernel: int) -> None:
        super().__init__()
        _check_kernel(kernel)
        self.taps = nn.Parameter(torch.empty(shape.width, kernel).uniform_(-1, 1) / kernel**0.5)

    def forward(self, x: Tensor, context: Context) -> Tensor:
        return x + depthwise_convolution(context.zero_padding(x), self.taps)


class _GatedConvolution(Layer):
    def __init__(self, shape: Shape, kernel: int) -> None:
        super().__init__()
        _check_kernel(kernel)
        self.heads = shape.heads
        self.value = nn.Linear(shape.width, shape.width)
        self.gate = nn.Linear(shape.width, shape.width)
        self.out = nn.Linear(shape.width, shape.width)

    def gated(self, x: Tensor, context: Context) -> Tensor:
        """The GLU, zero at padding so that a padded row gives the unpadded row's result."""
        return context.zero_padding(self.value(x) * self.gate(x).sigmoid())


@LAYERS.register("dynamic-conv")
class DynamicConvolution(_GatedConvolution):
    """Each position and head predicts its own filter from its neighbourhood."""

    def __init__(self, shape: Shape, kernel: int = 9) -> None:
        super().__init__(shape, kernel)
        self.depthwise = nn.Parameter(torch.empty(shape.width, kernel))
        self.pointwise = nn.Linear(shape.width, shape.width)
        self.kernel = nn.Linear(shape.width, shape.heads * kernel)

    def adjust_initialization(self, block: int, pre_norm: bool) -> None:
        truncated_normal_(self.depthwise, 1 / self.depthwise.shape[1])
        nn.init.xavier_uniform_(self.kernel.weight)

    def mixing_flops(self, length: int, relative: bool) -> int:
        return 2 * 2 * self.depthwise.numel()

    def forward(self, x: Tensor, context: Context) -> Tensor:
        gated = self.gated(x, context)
        logits = self.kernel(self.pointwise(depthwise_convolution(gated, self.depthwise)))
        taps = split_heads(logits, self.heads).softmax(-1)  # [batch, heads, length, kernel]
        return self.out(merge_heads(band_matrix(taps) @ split_heads(gated, self.heads)))


@LAYERS.register("light-conv")
class LightConvolution(_GatedConvolution):
    """One fixed, softmax-normalised filter a head."""

    def __init__(self, shape: Shape, kernel: int = 9) -> None:
        super().__init__(shape, kernel)
        self.taps = nn.Parameter(torch.empty(shape.heads, kernel))
        self.dropout = nn.Dropout(0.0)

    def adjust_initialization(self, block: int, pre_norm: bool) -> None:
        nn.init.xavier_uniform_(self.taps)

    def mixing_flops(self, length: int, relative: bool) -> int:
        return 2 * self.out.in_features * self.taps.shape[1]

    def forward(self, x: Tensor, context: Context) -> Tensor:
        taps = self.dropout(self.taps.softmax(-1))
        band = band_matrix(taps[:, None].expand(-1, x.shape[1], -1))  # [heads, length, length]
        return self.out(merge_heads(band @ split_heads(self.gated(x, context), self.heads)))
