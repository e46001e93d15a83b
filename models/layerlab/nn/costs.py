"""What an architecture costs, without allocating it."""

from functools import lru_cache
from typing import NamedTuple

import torch
from torch import nn

from .encoder import Encoder, count_parameters
from .heads import MaskedLanguageModel
from .spec import Architecture, Shape


class Costs(NamedTuple):
    parameters: int  # with embeddings and the tied MLM head
    flops: int  # of the encoder's forward pass, for one token of a row


def skeleton(architecture: Architecture, shape: Shape) -> MaskedLanguageModel:
    """The model's structure, with no memory behind its parameters."""
    with torch.device("meta"):
        return MaskedLanguageModel(Encoder(architecture, shape))


@lru_cache(maxsize=4096)
def measure(architecture: Architecture, shape: Shape, length: int) -> Costs:
    model = skeleton(architecture, shape)
    relative = architecture.positions == "relative"
    mixing = sum(layer.mixing_flops(length, relative) for layer in model.encoder.layers)
    maps = [module for module in model.encoder.modules() if isinstance(module, nn.Linear)]
    return Costs(
        count_parameters(model), mixing + sum(2 * linear.weight.numel() for linear in maps)
    )
