"""Where and in what precision a job computes."""

import ctypes
import platform
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor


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
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        dtype = torch.bfloat16 if native else torch.float32
        return Device(torch.device("cuda"), dtype, torch.cuda.get_device_name())
    torch.set_flush_denormal(True)
    _keep_freed_memory()
    cpu = torch.cpu.get_capabilities()
    dtype = torch.bfloat16 if cpu.get("avx512_bf16") or cpu.get("amx_bf16") else torch.float32
    name = f"{cpu.get('cpu_name', platform.machine())} x{torch.get_num_threads()}"
    return Device(torch.device("cpu"), dtype, name)


def _keep_freed_memory() -> None:
    """glibc hands large blocks back at once, so each step would fault all activations in anew."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 2**25)
        libc.mallopt(trim_threshold, 2**30)
