import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from scibrief.decoding.cache import TorchCache
from scibrief.decoding.kernels import choose_kernels
from scibrief.decoding.linear import FloatLinear, Int8Linear
from scibrief.decoding.native import library
from scibrief.decoding.native.cache import NativeCache
from scibrief.decoding.native.linear import NativeInt8Linear
from scibrief.decoding.native.shortlist import Int8Rows
from scibrief.decoding.weights import Dense

pytestmark = pytest.mark.skipif(
    torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"), reason="the kernels need AVX2"
)
CPU = torch.device("cpu")
seeds = st.integers(0, 2**31)


@pytest.fixture(autouse=True, scope="module", params=["avx2", "avx512"])
def build(request):
    if request.param == "avx512" != library.instruction_set():
        pytest.skip("this processor lacks AVX-512 VNNI")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.backends.cpu, "get_cpu_capability", request.param.upper)
        library.instruction_set.cache_clear()
        yield
    library.instruction_set.cache_clear()


def relative_error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


def seven_bit(dense, activation):
    return Int8Linear(dense, activation, weight_limit=63)


@pytest.mark.parametrize("make_linear", [NativeInt8Linear, seven_bit])
@given(
    seeds, st.integers(1, 300), st.integers(1, 16), st.integers(1, 3), st.sampled_from([None, "gelu", "relu"])
)
def test_int8_products_match_fp32(make_linear, seed, rows, blocks, panels, activation):
    torch.manual_seed(seed)
    dense = Dense(torch.randn(64 * panels, 64 * blocks) / (64 * blocks) ** 0.5, torch.randn(64 * panels))
    x, residual = torch.randn(rows, 64 * blocks), torch.randn(rows, 64 * panels)
    found = make_linear(dense, activation)(x, residual) - residual
    assert relative_error(found, FloatLinear(dense, activation)(x)) < 0.05


@given(seeds, st.integers(1, 64), st.sampled_from([1e-12, 1.0, 1e12]))
def test_sums_cannot_overflow_even_when_inputs_mirror_the_weights(seed, nonzero, size):
    torch.manual_seed(seed)
    weight = torch.randn(64, 128).sign() * (torch.arange(128) % 64 < nonzero)
    weight[0], weight[1] = weight[0].abs(), -weight[1].abs()
    found = NativeInt8Linear(Dense(weight, torch.zeros(64)))(weight * size)
    assert found.diagonal() / size == pytest.approx([2.0 * nonzero] * 64, rel=0.04)


@pytest.mark.parametrize("make_linear", [NativeInt8Linear, seven_bit])
def test_a_row_does_not_depend_on_the_others(make_linear):
    torch.manual_seed(0)
    linear = make_linear(Dense(torch.randn(64, 128), torch.randn(64)), None)
    x = torch.randn(13, 128) * torch.logspace(-3, 3, 13)[:, None]
    x[5] = 0
    assert torch.equal(linear(x), torch.cat([linear(row[None]) for row in x]))


def test_threads_change_nothing():
    torch.manual_seed(0)
    linear, x = NativeInt8Linear(Dense(torch.randn(320, 1024), torch.randn(320))), torch.randn(403, 1024)
    before, results = torch.get_num_threads(), []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        results.append(linear(x))
    torch.set_num_threads(before)
    assert torch.equal(*results)


@given(seeds, st.lists(st.integers(1, 70), min_size=2, max_size=4), st.integers(1, 12))
def test_attention_to_the_source_matches_torch(seed, lengths, beams):
    torch.manual_seed(seed)
    shape = (len(lengths), 2, max(lengths), 64)
    native, plain = NativeCache(shape), TorchCache(shape, torch.float32, CPU)
    native.keys.fill_(127), native.values.fill_(127)  # what unwritten memory may hold
    for first, group in [(0, lengths[:1]), (1, lengths[1:])]:
        keys, values = torch.randn(sum(group), 256).chunk(2, dim=1)
        native.fill(first, group, keys, values), plain.fill(first, group, keys, values)
    kept = torch.tensor([len(lengths) - 1, *range(1, len(lengths) - 1)])
    native.keep(kept), plain.keep(kept)
    queries = torch.randn(len(kept), beams, 128) / 4
    assert relative_error(native.attend(queries), plain.attend(queries)) < 0.03


@given(seeds, st.integers(1, 7), st.integers(1, 8))
def test_masked_attention_to_the_past_matches_torch(seed, beams, steps):
    torch.manual_seed(seed)
    shape = (3, 2, beams * steps, 64)
    native, plain = NativeCache(shape), TorchCache(shape, torch.float32, CPU)
    for step in range(1, steps + 1):
        queries, keys, values = (torch.randn(3, beams, 384) / 2).chunk(3, dim=2)
        native.append(keys, values), plain.append(keys, values)
        mask = torch.where(torch.rand(3, beams, beams * step) < 0.6, -torch.inf, 0.0)
        mask[:, :, -1] = 0
        assert relative_error(native.attend(queries, mask), plain.attend(queries, mask)) < 0.03


@given(seeds, st.lists(st.integers(1, 70), min_size=1, max_size=4), st.sampled_from([32, 64, 96]))
def test_an_encoders_attention_matches_torch(seed, lengths, head_width):
    torch.manual_seed(seed)
    projected = torch.randn(sum(lengths), 3 * 2 * head_width) / 2
    native, plain = (choose_kernels("int8", CPU, native=native) for native in (True, False))
    found, expected = (kernels.attend_within(projected, lengths, heads=2) for kernels in (native, plain))
    assert relative_error(found, expected) < 0.003
    assert max(lengths) == 1 or not torch.equal(found, expected)  # or the kernel was not used


@given(seeds, st.integers(1, 8), st.lists(st.integers(0, 20), min_size=1, max_size=4))
def test_the_products_of_a_shortlist_match_torch(seed, beams, lengths):
    torch.manual_seed(seed)
    weight, states = torch.randn(50, 96), torch.randn(len(lengths), beams, 96)
    tokens = torch.randint(1, 50, (len(lengths), 20)) * (torch.arange(20) < torch.tensor(lengths)[:, None])
    expected = (states @ weight[tokens].mT) * (tokens > 0)[:, None]
    assert torch.allclose(Int8Rows(weight).products(states, tokens), expected, atol=0.4)


def test_the_cache_refuses_what_it_cannot_hold():
    cache = NativeCache((1, 1, 16, 64))
    with pytest.raises(ValueError, match="do not fit"):
        cache.append(torch.zeros(1, 33, 64), torch.zeros(1, 33, 64))
    with pytest.raises(ValueError, match="fp32"):
        cache.append(torch.zeros(1, 1, 64).half(), torch.zeros(1, 1, 64).half())


def test_int8_works_without_a_compiler(monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    monkeypatch.setattr(library, "_build", library._build.__wrapped__)
    kernels = choose_kernels("auto", CPU)
    assert (kernels.precision, kernels.native) == ("int8", False)
    ones = torch.ones(64, 64)
    assert torch.allclose(kernels.linear(Dense(ones, ones[0]))(ones), ones * 65)


def test_a_processor_without_avx2_gets_floating_point(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "DEFAULT")
    assert choose_kernels("auto", CPU).precision in ("fp32", "bf16")
