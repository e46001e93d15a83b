"""Where and in what precision a job computes."""

import ctypes
import getpass
import os
import platform
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
import torch
from filelock import BaseFileLock, FileLock, Timeout
from torch import Tensor

from ..errors import InputError


@dataclass(frozen=True)
class Device:
    torch_device: torch.device
    dtype: torch.dtype  # of matrix products; weights and optimizer state stay in fp32
    name: str

    def autocast(self) -> torch.autocast:
        return torch.autocast(
            self.torch_device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16
        )

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.torch_device, non_blocking=True)

    def describe(self) -> str:
        return f"{self.name}, {'bf16' if self.dtype == torch.bfloat16 else 'fp32'}"


@cache
def find_device() -> Device:
    """CUDA when present; bf16 only where it is native, since emulating it is slower than fp32."""
    if torch.cuda.is_available():
        _wait_for_turn(str(torch.cuda.get_device_properties(0).uuid))
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        dtype = torch.bfloat16 if native else torch.float32
        return Device(torch.device("cuda"), dtype, torch.cuda.get_device_name())
    torch.set_flush_denormal(True)
    _keep_freed_memory()
    cpu = torch.cpu.get_capabilities()
    dtype = torch.bfloat16 if cpu.get("avx512_bf16") or cpu.get("amx_bf16") else torch.float32
    name = f"{cpu.get('cpu_name', platform.machine())} x{torch.get_num_threads()}"
    return Device(torch.device("cpu"), dtype, name)


@cache  # holds the lock until the process ends
def _wait_for_turn(gpu: str) -> BaseFileLock:
    """Snakemake counts cores, so it starts more jobs at once than one GPU has memory for."""
    slots = range(int(os.environ.get("LAYERLAB_JOBS_PER_GPU", "1")))
    stem = Path(tempfile.gettempdir()) / f"layerlab-{getpass.getuser()}-{gpu}"
    for lock in cycle(FileLock(f"{stem}-{slot}.lock") for slot in slots):
        with suppress(Timeout):
            lock.acquire(timeout=0.2)
            return lock
    raise InputError("LAYERLAB_JOBS_PER_GPU must be at least 1")


def _keep_freed_memory() -> None:
    """glibc hands large blocks back at once, so each step would fault all activations in anew."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 2**25)
        libc.mallopt(trim_threshold, 2**30)
