"""The weight store from which every candidate of a space is assembled."""

import copy
import hashlib
import re
from collections.abc import Iterator
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn

from ..nn.costs import skeleton
from ..nn.encoder import Encoder
from ..nn.heads import MaskedLanguageModel
from ..nn.layers.convolution import DynamicConvolution, LightConvolution
from ..nn.spec import Architecture, Shape
from .spaces import SearchSpace

_SUBLAYER = re.compile(r"sublayers\.(\d+)\.")


class WeightStore(nn.Module):
    """For each position, one branch for each layer type, in its largest variant.

    A formula takes the projections that it uses. A kernel takes the centre taps of the largest one,
    times a learned matrix for its size. Embeddings and head are common to all candidates.
    """

    def __init__(
        self,
        space: SearchSpace,
        shape: Shape,
        init_std: float | None,
        token_bias: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.space, self.shape = space, shape
        self.holders, self.transforms = nn.ModuleDict(), nn.ParameterDict()
        for architecture in self._covering_architectures():
            model = MaskedLanguageModel(Encoder(architecture, shape, init_std))
            if token_bias is not None:
                model.mlm.bias.data.copy_(token_bias)
            for key, module in self._keyed_modules(model):
                if key not in self.holders:
                    self.holders[key] = _without_children(module)
                if isinstance(module, DynamicConvolution | LightConvolution):
                    for size in sorted(set(space.kernels))[:-1]:
                        self.transforms[f"{key} {size}"] = nn.Parameter(torch.eye(size))

    def assemble(self, architecture: Architecture) -> MaskedLanguageModel:
        """A model that computes with the store's tensors. Sliced ones serve one backward pass."""
        model = skeleton(architecture, self.shape)
        for key, module in self._keyed_modules(model):
            holder = self.holders[key]
            module._buffers.update(holder._buffers)
            for name, wanted in module._parameters.items():
                if wanted is not None:
                    module._parameters[name] = self._narrow(
                        key, getattr(holder, name), wanted.shape
                    )
        return model

    def _narrow(self, key: str, stored: Tensor, shape: torch.Size) -> Any:
        if stored.shape == shape:
            return stored
        if len(stored) == shape[0]:  # taps, [filters, kernel]
            return _centre(stored, 1, shape[1]) @ self.transforms[f"{key} {shape[1]}"]
        heads = self.shape.heads  # the map that predicts taps, [heads * kernel, ...]
        return _centre(stored.unflatten(0, (heads, -1)), 1, shape[0] // heads).flatten(0, 1)

    def _covering_architectures(self) -> Iterator[Architecture]:
        """A few architectures that between them hold every tensor of the space."""
        space = self.space
        frames = list(product(space.wirings, space.positions))
        for branch, wiring in product(range(max(map(len, space.slots))), space.wirings[:2]):
            layers = tuple(space.largest(slot[branch % len(slot)]) for slot in space.slots)
            yield Architecture(layers=layers, wiring=wiring)
        for wiring, positions in frames:
            yield Architecture(layers=layers, wiring=wiring, positions=positions)

    def _keyed_modules(self, model: MaskedLanguageModel) -> Iterator[tuple[str, nn.Module]]:
        architecture = model.encoder.architecture
        for name, module in model.named_modules():
            if not any(
                tensor is not None
                for tensor in (*module._parameters.values(), *module._buffers.values())
            ):
                continue
            owner: object = None
            if match := _SUBLAYER.search(name):
                owner = self.space.largest(architecture.layers[int(match[1])])
                if name.endswith(match[0] + "norm"):
                    owner = owner, model.encoder.wiring.pre_norm
            elif "wiring" in name:
                owner = architecture.wiring
            yield (
                f"{name.replace('.', '-')} {hashlib.sha256(repr(owner).encode()).hexdigest()[:8]}",
                module,
            )


def _centre(tensor: Tensor, dim: int, size: int) -> Tensor:
    return tensor.narrow(dim, (tensor.shape[dim] - size) // 2, size)


def _without_children(module: nn.Module) -> nn.Module:
    """The module's own tensors under its own class, by which optimizers tell matrices from tables."""
    holder = copy.copy(module)
    holder._modules = {}
    return holder
