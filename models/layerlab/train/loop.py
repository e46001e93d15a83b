"""The training loop that pretraining, search and fine-tuning all run."""

from collections.abc import Callable, Iterable, Mapping

import torch
from torch import Tensor, nn

from ..study.training_settings import Optimization
from .device import Device
from .optimization import make_optimizers, rate_factor

STEPS_BETWEEN_CHECKS = 20  # reading a loss makes the host wait for the GPU

# A step's loss, as terms whose gradients are summed: one for each forward pass.
StepLosses = Callable[[int], Iterable[Tensor]]


class DivergedError(ArithmeticError):
    def __init__(self, step: int) -> None:
        super().__init__(f"the loss is not finite at step {step}")
        self.step = step


class Trainer:
    """Batches and dropout depend on the seed and the step alone, so resuming is exact."""

    def __init__(
        self,
        model: nn.Module,
        losses: StepLosses,
        settings: Optimization,
        *,
        lr: float,
        steps: int,
        seed: int,
        device: Device,
        skip_non_finite: bool = False,
    ) -> None:
        self.model, self.losses, self.settings = model, losses, settings
        self.steps, self.seed, self.device = steps, seed, device
        self.skip_non_finite = skip_non_finite
        self.optimizers = make_optimizers(model, settings, lr, device)
        self.parameters = dict(model.named_parameters())
        self.step = 0

    def advance(self, until: int) -> None:
        """Train up to step `until`. Raises `DivergedError`, unless told to skip such steps."""
        self.model.train()
        while self.step < until:
            first = self.step
            norms = [self._take_step() for _ in range(min(STEPS_BETWEEN_CHECKS, until - first))]
            finite = torch.stack(norms).isfinite().tolist()
            if not all(finite) and not self.skip_non_finite:
                raise DivergedError(first + finite.index(False) + 1)

    def _take_step(self) -> Tensor:
        torch.manual_seed((self.seed * 1_000_003 + self.step) % 2**63)
        terms = iter(self.losses(self.step))
        while True:
            with self.device.autocast():
                term = next(terms, None)
            if term is None:
                break
            term.backward()
        norm = nn.utils.clip_grad_norm_(
            self.parameters.values(), self.settings.clip_norm, foreach=True
        )
        factor = rate_factor(self.step, self.steps, self.settings)
        skip = self.skip_non_finite and not norm.isfinite()
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * factor
            if not skip:
                optimizer.step()
        for parameter in self.parameters.values():
            parameter.grad = None
        self.step += 1
        return norm

    def state(self) -> dict[str, Tensor]:
        tensors = {f"model/{name}": value for name, value in self.model.state_dict().items()}
        for number, optimizer in enumerate(self.optimizers):
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
        return tensors | {"step": torch.tensor(self.step)}

    def restore(self, tensors: Mapping[str, Tensor]) -> None:
        self.model.load_state_dict(below(tensors, "model/"))
        for number, optimizer in enumerate(self.optimizers):
            states: dict[int, dict[str, Tensor]] = {}
            for key, value in below(tensors, f"{number}/").items():
                index, name = key.split("/")
                states.setdefault(int(index), {})[name] = value
            optimizer.load_state_dict(optimizer.state_dict() | {"state": states})
        self.step = int(tensors["step"])


def below(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    """The tensors whose names start with `prefix`, without it."""
    return {
        key.removeprefix(prefix): value for key, value in tensors.items() if key.startswith(prefix)
    }
