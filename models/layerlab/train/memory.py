"""A bound on a pass's memory on the CPU, where running out kills the process without an error."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

MAX_ACTIVATION_BYTES = 2**31  # fixed, so that a run is split the same way on every machine


@contextmanager
def bounded_activations() -> Iterator[None]:
    """Raise what a GPU would, as soon as too much has been kept for the backward pass."""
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
