"""How layers are joined: where the norms sit and what each layer reads."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .layers.base import PLAIN_NORM_EPS, Context, Layer, plain_norm
from .registry import Registry
from .spec import ArchitectureError, Shape

POST_NORM_EPS = 1e-12


class Sublayer(nn.Module):
    """A layer with its norms and dropout."""

    def __init__(self, layer: Layer, norm: nn.Module) -> None:
        super().__init__()
        self.layer, self.norm, self.dropout = layer, norm, nn.Dropout(0.0)


class PostNormSublayer(Sublayer):
    def __init__(self, layer: Layer, shape: Shape) -> None:
        super().__init__(layer, nn.LayerNorm(shape.width, eps=POST_NORM_EPS))

    def forward(self, x: Tensor, context: Context) -> Tensor:
        return self.norm(x + self.dropout(self.layer(x, context)))


class NormFormerSublayer(Sublayer):
    """Returns the branch alone, for the wiring to add where it likes."""

    def __init__(self, layer: Layer, shape: Shape) -> None:
        norm = (
            nn.LayerNorm(shape.width, eps=PLAIN_NORM_EPS) if layer.mixes_tokens else nn.Identity()
        )
        super().__init__(layer, norm)

    def forward(self, x: Tensor, context: Context) -> Tensor:
        return self.dropout(self.norm(self.layer(plain_norm(x), context).to(x.dtype)))


def wrap(layer: Layer, pre_norm: bool, shape: Shape) -> Sublayer:
    return NormFormerSublayer(layer, shape) if pre_norm else PostNormSublayer(layer, shape)


class Wiring(nn.Module):
    """Runs a list of layers. Embeddings and heads follow its `pre_norm` in their own norms."""

    pre_norm = True

    def __init__(self, layers: Sequence[Layer], shape: Shape) -> None:
        super().__init__()
        self.sublayers = nn.ModuleList(wrap(layer, self.pre_norm, shape) for layer in layers)


WIRINGS = Registry[Wiring]("wiring")


@WIRINGS.register("post-norm")
class PostNorm(Wiring):
    pre_norm = False

    def forward(self, x: Tensor, context: Context) -> Tensor:
        for sublayer in self.sublayers:
            x = sublayer(x, context)
        return x


@WIRINGS.register("pre-norm")
class PreNorm(Wiring):
    def forward(self, x: Tensor, context: Context) -> Tensor:
        for sublayer in self.sublayers:
            x = x + sublayer(x, context)
        return x


@WIRINGS.register("elc")
class LearnedMix(Wiring):
    """Each block of two layers reads a learned convex mix of all earlier blocks' outputs."""

    def __init__(
        self,
        layers: Sequence[Layer],
        shape: Shape,
        previous_logit: float = 1.0,
        inner_residual: bool = False,
        normalize: bool = False,
        mix_output: bool = False,
    ) -> None:
        super().__init__(layers, shape)
        if len(layers) % 2:
            raise ArchitectureError(f"the elc wiring joins pairs of layers, not {len(layers)}")
        blocks = len(layers) // 2
        self.inner_residual, self.normalize = inner_residual, normalize
        self.mix = nn.ParameterList(
            torch.tensor([0.0] * block + [float(previous_logit)]) for block in range(blocks)
        )
        self.output_mix = nn.Parameter(torch.zeros(blocks + 1)) if mix_output else None

    def forward(self, x: Tensor, context: Context) -> Tensor:
        outputs = [x]
        for block, logits in enumerate(self.mix):
            x = _mix(outputs, logits)
            first = self.sublayers[2 * block](x, context)
            second_input = x + first if self.inner_residual else first
            output = first + self.sublayers[2 * block + 1](second_input, context)
            outputs.append(plain_norm(output) if self.normalize else output)
        return outputs[-1] if self.output_mix is None else _mix(outputs, self.output_mix)


def _mix(outputs: list[Tensor], logits: Tensor) -> Tensor:
    return _WeightedSum.apply(logits.softmax(0), *outputs)


class _WeightedSum(torch.autograd.Function):
    """Sum of weights[i] * terms[i], without the stacked copy that autograd would keep."""

    @staticmethod
    def forward(ctx: Any, weights: Tensor, *terms: Tensor) -> Tensor:
        ctx.save_for_backward(weights, *terms)
        total = terms[0] * weights[0]
        for weight, term in zip(weights[1:], terms[1:], strict=True):
            total.addcmul_(term, weight)
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        weights, *terms = ctx.saved_tensors
        flat = gradient.flatten()
        weight_gradients = torch.stack([flat.dot(term.flatten()) for term in terms])
        return weight_gradients, *(gradient * weight for weight in weights)
