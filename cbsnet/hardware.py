"""The device to compute on, and the fastest precision that is safe there."""

import ctypes
import platform

import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def fastest_dtype(device: torch.device) -> torch.dtype:
    """A 16-bit type only where the hardware has instructions for it: emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32


def fastest_memory_format(device: torch.device) -> torch.memory_format:
    """Channels-last is what oneDNN and the tensor cores of NVIDIA's GPUs work in."""
    return torch.channels_last if device.type in ("cpu", "cuda") else torch.contiguous_format


def keep_freed_memory() -> None:
    """Stop glibc from returning each large tensor to the system, to fault it in again a step later."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
