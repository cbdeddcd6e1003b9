"""Choosing precision and kernels from what this machine can do."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch.nn.functional import scaled_dot_product_attention

from scibrief.decoding.cache import Cache, StaticCache, TorchCache, padded_rows
from scibrief.decoding.linear import FloatLinear, Int8Linear, Linear, PackedFloatLinear
from scibrief.decoding.native import self_attention
from scibrief.decoding.native.cache import NativeCache
from scibrief.decoding.native.library import load_library
from scibrief.decoding.native.linear import NativeInt8Linear
from scibrief.decoding.weights import Activation, Dense
from scibrief.errors import UsageError

FLOAT_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}

LinearFactory = Callable[[Dense, Activation | None], Linear]


@dataclass(frozen=True, slots=True)
class Kernels:
    precision: str
    device: torch.device
    make_linear: LinearFactory
    native: bool = False  # attention and shortlists in C
    static: bool = False  # a GPU pays for each launch and little for padding, so there shapes stay the same

    @property
    def dtype(self) -> torch.dtype:
        """The type of the activations between products."""
        return FLOAT_TYPES.get(self.precision, torch.float32)

    def place(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.detach().to(self.device, self.dtype)

    def linear(self, dense: Dense, activation: Activation | None = None) -> Linear:
        return self.make_linear(Dense(self.place(dense.weight), self.place(dense.bias)), activation)

    def cache(self, shape: Sequence[int]) -> Cache:
        """`shape` is [articles, heads, capacity, head width]."""
        if self.native and NativeCache.fits(shape):
            return NativeCache(shape)
        return (StaticCache if self.static else TorchCache)(shape, self.dtype, self.device)

    def attend_within(self, projected: torch.Tensor, lengths: Sequence[int], heads: int) -> torch.Tensor:
        """Self-attention in sequences laid end to end. `projected` is [tokens, queries + keys + values]."""
        if self.native and self_attention.fits(projected, lengths, heads):
            return self_attention.attend_within(projected, lengths, heads)
        if self.static:
            rows, is_padding = padded_rows(lengths, self.device)
            return _attend(projected[rows], heads, ~is_padding[:, None, None])[~is_padding]
        return torch.cat([_attend(part[None], heads)[0] for part in projected.split(list(lengths))])


def _attend(projected: torch.Tensor, heads: int, mask: torch.Tensor | None = None) -> torch.Tensor:
    queries, keys, values = projected.unflatten(2, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    return scaled_dot_product_attention(queries, keys, values, mask, scale=1.0).transpose(1, 2).flatten(2)


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.partition(":")[0] not in ("cpu", "cuda"):
        raise UsageError(f"device {name!r}: expected auto, cpu, cuda or cuda:N")
    if name != "cpu" and not torch.cuda.is_available():
        raise UsageError(f"device {name!r}: PyTorch finds no GPU here")
    return torch.device(name)


def choose_kernels(precision: str, device: torch.device, *, native: bool = True) -> Kernels:
    """`native=False` keeps to PyTorch's kernels, as on a machine without a C compiler."""
    if device.type == "cuda":
        if precision == "int8":
            raise UsageError("precision int8 is for CPUs; on a GPU use auto, bf16, fp16 or fp32")
        if precision == "auto":
            precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
        return Kernels(precision, device, FloatLinear, static=True)
    if precision == "auto":
        has_avx2 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        precision = (
            "int8" if has_avx2 and _int8_is_exact(63) else "bf16" if _packs(torch.bfloat16) else "fp32"
        )
    if precision != "int8":
        return Kernels(
            precision, device, PackedFloatLinear if _packs(FLOAT_TYPES[precision]) else FloatLinear
        )

    if not _int8_is_exact(63):
        raise UsageError("precision int8 does not work on this processor; use auto")
    native = native and load_library() is not None
    # Only oneDNN uses Intel's matrix unit, which no vector code can match.
    has_matrix_unit = torch.cpu.get_capabilities().get("amx_int8") and _int8_is_exact(127)
    if native and not has_matrix_unit:
        return Kernels(precision, device, _native_linear, native)
    return Kernels(precision, device, Int8Linear if _int8_is_exact(127) else _seven_bit_linear, native)


def _native_linear(dense: Dense, activation: Activation | None) -> Linear:
    return (
        NativeInt8Linear(dense, activation)
        if NativeInt8Linear.fits(dense)
        else FloatLinear(dense, activation)
    )


def _seven_bit_linear(dense: Dense, activation: Activation | None) -> Linear:
    return Int8Linear(dense, activation, weight_limit=63)


@functools.cache
def _int8_is_exact(weight_limit: int) -> bool:
    """Without an int8 dot product, oneDNN adds pairs of products in 16 bits, and full-size ones saturate."""
    return _sums_ones(functools.partial(Int8Linear, weight_limit=weight_limit), torch.float32)


@functools.cache
def _packs(dtype: torch.dtype) -> bool:
    """oneDNN refuses a type that the processor lacks."""
    return _sums_ones(PackedFloatLinear, dtype)


def _sums_ones(make_linear: LinearFactory, dtype: torch.dtype) -> bool:
    """Try a kernel rather than trust a table of processors."""
    ones = torch.ones(64, 64, dtype=dtype)
    try:
        sums = make_linear(Dense(ones, torch.zeros(64, dtype=dtype)), None)(ones)
    except (AttributeError, RuntimeError):
        return False
    return bool(((sums.float() - 64).abs() < 0.01).all())
