"""Building the C kernels and calling them."""

import ctypes
import functools
import logging
import os
import shlex
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch

_FLAGS = ("-O3", "-mavx2", "-mfma", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC")
_MORE_FLAGS = {"avx2": (), "avx512": ("-mavx512f", "-mavx512dq", "-mavx512vnni")}

logger = logging.getLogger(__name__)


@functools.cache
def instruction_set() -> str | None:
    """The widest that the kernels are written for and this processor has."""
    capability = torch.backends.cpu.get_cpu_capability()
    if capability == "AVX512" and torch.cpu.get_capabilities().get("avx512_vnni"):
        return "avx512"
    return "avx2" if capability in ("AVX2", "AVX512") else None


def load_library() -> ctypes.CDLL | None:
    """The kernels, or None without AVX2 or a C compiler."""
    instructions = instruction_set()
    return _build(instructions) if instructions else None


@functools.cache
def _build(instructions: str) -> ctypes.CDLL | None:
    """It takes about a second, so each process makes its own build: there is no cache to go stale."""
    compiler = [*shlex.split(os.environ.get("CC") or "cc"), *_FLAGS, *_MORE_FLAGS[instructions]]
    sources = sorted(Path(__file__).parent.glob("*.c"))
    try:
        with tempfile.TemporaryDirectory(prefix="scibrief-kernels-") as folder:
            target = Path(folder) / "kernels.so"
            subprocess.run([*compiler, *sources, "-o", target], check=True, capture_output=True)
            return ctypes.CDLL(str(target))
    except (OSError, subprocess.CalledProcessError) as error:
        cause = (getattr(error, "stderr", None) or b"").decode(errors="replace").strip() or error
        logger.warning("Decoding without the C kernels, which is slower. They could not be built: %s", cause)
        return None


def call(kernel: str, *arguments: torch.Tensor | int | None) -> int:
    """Run a kernel. Tensors go by address, so the caller answers for their type and layout."""
    words = [one if isinstance(one, int) else 0 if one is None else one.data_ptr() for one in arguments]
    return _function(load_library(), kernel, len(words))(*words)


@functools.cache
def _function(library: ctypes.CDLL, name: str, arity: int) -> Callable[..., int]:
    """Addresses and sizes are all 64-bit words."""
    return ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_int64] * arity)((name, library))
