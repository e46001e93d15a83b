"""A bound on a pass's memory on the CPU, where running out kills the process without an error."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

MAX_ACTIVATION_BYTES = 2**31  # fixed, so that a run is split the same way on every machine
ROOMY_SHARE = 0.25  # a shape that took less is not watched again, though a supernet's paths differ


class MemoryBound:
    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled
        self.roomy: set[torch.Size] = set()

    @contextmanager
    def __call__(self, ids: Tensor) -> Iterator[None]:
        """Raise what a GPU would, as soon as too much has been kept for the backward pass."""
        if not self.enabled or len(ids) == 1 or ids.shape in self.roomy:
            yield
            return
        seen: set[int] = set()
        total = 0

        def count(tensor: Tensor) -> Tensor:
            nonlocal total
            storage = tensor.untyped_storage()
            if storage.data_ptr() not in seen:
                seen.add(storage.data_ptr())
                total += storage.nbytes()
            if total > MAX_ACTIVATION_BYTES:
                raise torch.OutOfMemoryError
            return tensor.detach()

        with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
            yield
        if total < ROOMY_SHARE * MAX_ACTIVATION_BYTES:
            self.roomy.add(ids.shape)
