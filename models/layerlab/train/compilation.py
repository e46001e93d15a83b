"""torch.compile, for runs that are long enough to repay it."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from ..nn.heads import MaskedTokenHead
from ..nn.wirings import Sublayer

# About ten minutes of an H100, or an hour of two cores. Each layer type takes seconds to compile
# at each row length.
WORTHWHILE_FLOPS = {"cuda": 1e17, "cpu": 1e15}


def compile_layers(model: nn.Module) -> None:
    """Layers of one type share their kernels. Evaluation, with its many shapes, stays eager."""
    torch._dynamo.config.recompile_limit = torch._dynamo.config.accumulated_recompile_limit = 1024
    torch._dynamo.config.suppress_errors = True  # without a compiler, run as is
    for module in model.modules():
        if isinstance(module, Sublayer | MaskedTokenHead):
            module.forward = _compiled_in_training(module)  # type: ignore[method-assign]


def _compiled_in_training(module: nn.Module) -> Callable[..., Any]:
    # The number of masked tokens may vary from pass to pass; `None` finds that out once.
    dynamic = None if isinstance(module, MaskedTokenHead) else False
    eager, compiled = module.forward, torch.compile(module.forward, dynamic=dynamic)
    return lambda *inputs: (compiled if module.training else eager)(*inputs)
