import pytest
import torch
from tests.toy_training import SCRATCH, batch_of, make_task
from torch import nn

from scibrief.training.tasks.frozen import FrozenLinear
from scibrief.training.tasks.packing import Packing, attend, attend_row_by_row


def relative_error(actual, expected):
    return ((actual - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize(("inputs", "outputs", "bias"), [(64, 128, True), (128, 261, False), (48, 40, True)])
def test_int8_products_are_close_in_both_directions(inputs, outputs, bias):
    torch.manual_seed(0)
    exact = nn.Linear(inputs, outputs, bias=bias).requires_grad_(False)
    states = torch.randn(3, 7, inputs, requires_grad=True)
    # Gradients are tiny, and differ in size from token to token.
    upstream = torch.randn(3, 7, outputs) * torch.logspace(-9, -3, 7)[:, None]

    actual, expected = FrozenLinear(exact, int8=True)(states), exact(states)

    assert relative_error(actual, expected) < 0.03
    gradients = [torch.autograd.grad(output, states, upstream)[0] for output in (actual, expected)]
    for place in range(7):
        assert relative_error(gradients[0][:, place], gradients[1][:, place]) < 0.03


def test_int8_is_left_alone_in_bf16():
    exact, states = nn.Linear(64, 64).requires_grad_(False), torch.randn(5, 64)
    with torch.autocast("cpu", torch.bfloat16):
        assert FrozenLinear(exact, int8=True)(states).equal(exact(states))


@pytest.mark.parametrize("kind", ["seq2seq", "sciberta"])
def test_a_step_with_an_int8_base_goes_the_way_of_the_exact_one(kind, tiny_bart):
    def step(int8):
        if kind == "seq2seq":
            task = make_task(kind, base=str(tiny_bart), lora={"encoder_layers": 1, "int8_base": int8})
        else:
            task = make_task(kind, scratch=SCRATCH, encoder_layers=1, int8_base=int8)
        model = task.build_model()
        assert int8 == any(getattr(module, "int8", False) for module in model.modules())
        loss, _ = model(**batch_of(task))
        gradients = torch.autograd.grad(loss, [value for value in model.parameters() if value.requires_grad])
        return loss, torch.cat([gradient.flatten() for gradient in gradients])

    (loss, gradient), (exact_loss, exact_gradient) = step(True), step(False)

    assert relative_error(loss, exact_loss) < 0.01
    assert torch.cosine_similarity(gradient, exact_gradient, dim=0) > 0.98


@pytest.mark.parametrize("causal", [False, True])
def test_attention_row_by_row_is_the_padded_attention(causal):
    torch.manual_seed(0)
    queries = Packing(torch.arange(7) < torch.tensor([[7], [1], [4]]))
    keys = queries if causal else Packing(torch.arange(9) < torch.tensor([[2], [9], [5]]))
    inputs = [torch.randn(len(packing.places), 32) for packing in (queries, keys, keys)]
    found, expected = (way(*inputs, 2, queries, keys, causal) for way in (attend_row_by_row, attend))
    assert torch.allclose(found, expected, atol=1e-5)
