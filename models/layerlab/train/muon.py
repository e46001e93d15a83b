"""Muon: momentum whose update is orthogonalised, batched over matrices of one shape."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

# Jordan et al.'s quintic: five rounds bring every singular value near 1.
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ROUNDS = 5
ADAM_UPDATE_RMS = 0.2  # updates are scaled to this, so that one rate suits Muon and AdamW


def orthogonalize(matrices: Tensor) -> Tensor:
    """Approximate the orthogonal factor of each matrix in [count, rows, columns]."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp_min(1e-7)
    a, b, c = NEWTON_SCHULZ
    for _ in range(ROUNDS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.mT if tall else x


class Muon(torch.optim.Optimizer):
    """Gives `torch.optim.Muon`'s update with `match_rms_adamw`, in a few calls instead of many."""

    def __init__(
        self, groups: Iterable[dict[str, Any]], dtype: torch.dtype, momentum: float
    ) -> None:
        super().__init__(groups, {"momentum": momentum})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None:
                    by_shape[weight.shape].append(weight)
            for weights in by_shape.values():
                self._update(weights, group["lr"], group["weight_decay"], group["momentum"])

    def _update(self, weights: list[Any], lr: Tensor, decay: float, momentum: float) -> None:
        for weight in weights:
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)
        gradients = [weight.grad for weight in weights]
        averages = [self.state[weight]["momentum"] for weight in weights]
        torch._foreach_lerp_(averages, gradients, 1 - momentum)
        nesterov = torch.stack(gradients).lerp_(torch.stack(averages), momentum)
        updates = nesterov.copy_(orthogonalize(nesterov.to(self.dtype)))
        updates *= lr * (ADAM_UPDATE_RMS * max(weights[0].shape) ** 0.5)
        torch._foreach_mul_(weights, 1 - lr * decay)
        torch._foreach_sub_(weights, updates.unbind())
