"""The papers' two optimizers, which differ from Adam in one step each."""

from collections.abc import Iterable
from typing import Any

import torch


class Lamb(torch.optim.Optimizer):
    """LTG-BERT's LAMB: a decayed tensor's step is scaled by its own norm, the others get Adam's.

    With `as_bert_adam` there is neither that trust ratio nor bias correction, as in BERT's code.
    """

    def __init__(
        self,
        groups: Iterable[dict[str, Any]],
        betas: tuple[float, float],
        eps: float,
        as_bert_adam: bool = False,
    ) -> None:
        super().__init__(groups, {})
        self.betas, self.eps, self.as_bert_adam = betas, eps, as_bert_adam
        self.log_betas = torch.tensor(betas, dtype=torch.float64).log().tolist()

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            if weights := [weight for weight in group["params"] if weight.grad is not None]:
                self._update(weights, group["lr"], group["weight_decay"])

    def _update(self, weights: list[Any], lr: torch.Tensor, decay: float) -> None:
        states = [self.state[weight] for weight in weights]
        for weight, state in zip(weights, states, strict=True):
            if not state:
                state.update(
                    count=weight.new_zeros(()),
                    mean=torch.zeros_like(weight),
                    square=torch.zeros_like(weight),
                )
        counts = [state["count"] for state in states]
        torch._foreach_add_(counts, 1)
        gradients = [weight.grad for weight in weights]
        means, squares = [state["mean"] for state in states], [state["square"] for state in states]
        torch._foreach_lerp_(means, gradients, 1 - self.betas[0])
        torch._foreach_lerp_(squares, torch._foreach_mul(gradients, gradients), 1 - self.betas[1])
        if not self.as_bert_adam:
            means, squares = (
                list(
                    torch._foreach_div(
                        moments, (-(torch.stack(counts) * log_beta).expm1()).unbind()
                    )
                )
                for moments, log_beta in zip((means, squares), self.log_betas, strict=True)
            )
        updates = torch._foreach_div(
            means, torch._foreach_add(torch._foreach_sqrt(squares), self.eps)
        )
        torch._foreach_add_(updates, weights, alpha=decay)
        if decay and not self.as_bert_adam:
            weight_norms = torch.stack(torch._foreach_norm(weights))
            update_norms = torch.stack(torch._foreach_norm(updates))
            trust = torch.where(weight_norms * update_norms > 0, weight_norms / update_norms, 1.0)
            torch._foreach_mul_(updates, trust.unbind())
        torch._foreach_mul_(updates, lr)
        torch._foreach_sub_(weights, updates)
