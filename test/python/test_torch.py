"""felsen.torch under autograd and torch.func, against pruning written plainly in PyTorch."""

import pickle
import runpy

import numpy as np
import plain
import pytest
import torch
from torch import func
from torch.testing import assert_close

import felsen

LIKELIHOOD = plain.likelihood()
OURS = felsen.torch.log_likelihood(LIKELIHOOD)
PRUNING = felsen.torch.pruning(LIKELIHOOD)
PLAIN = plain.gtr(torch, LIKELIHOOD.tree)


def tensors(named, **options):
    return {name: torch.tensor(own, **options) for name, own in named.items()}


def along(at):
    return {name: torch.cos(7 * x) for name, x in at.items()}


def batch(at, size):
    return {name: torch.stack([x * (1 + 0.001 * i) for i in range(size)]) for name, x in at.items()}


def by_three_backward_passes(f, at):
    return torch.autograd.functional.hvp(
        lambda *own: f(dict(zip(at, own, strict=True))), (*at.values(),), (*along(at).values(),)
    )


AT = tensors(LIKELIHOOD.parameters)
TRANSFORMS = {
    "value": lambda f, at: f(at),
    "grad": lambda f, at: func.grad_and_value(f)(at),
    "jvp": lambda f, at: func.jvp(f, (at,), (along(at),)),
    "vmap": lambda f, at: func.vmap(func.grad(f))(batch(at, 3)),
    "vmap of one": lambda f, at: func.vmap(f)(batch(at, 1)),
    "grad of vmap": lambda f, at: func.grad(lambda x: func.vmap(f)(batch(x, 2)).prod())(at),
    "hessian": lambda f, at: func.hessian(f)(at),
    "reverse over reverse": lambda f, at: func.jacrev(func.grad(f))(at),
    "reverse over forward": lambda f, at: func.jacrev(func.jacfwd(f))(at),
    "forward over forward": lambda f, at: func.jacfwd(func.jacfwd(f))(at),
    "functional.hvp": by_three_backward_passes,
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms_agree_with_plain_pruning(name):
    assert_close(TRANSFORMS[name](OURS, AT), TRANSFORMS[name](PLAIN, AT), rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("given", plain.processes())
def test_a_process_of_one_s_own_agrees_to_second_order(given):
    def both(f):
        return func.jvp(func.grad_and_value(f), (tensors(given),), (along(tensors(given)),))

    assert_close(both(lambda x: PRUNING(**x)), both(plain.pruning(torch)), rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize(
    "f, at", [(OURS, LIKELIHOOD.parameters), (lambda x: PRUNING(**x), plain.processes()[2])]
)
def test_gradcheck_and_gradgradcheck(f, at):
    def of_list(*own):
        return f(dict(zip(at, own, strict=True)))

    inputs = tuple(tensors(at, requires_grad=True).values())
    assert torch.autograd.gradcheck(of_list, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(of_list, inputs, check_fwd_over_rev=True)


def test_a_function_can_be_pickled():
    assert pickle.loads(pickle.dumps(OURS))(AT) == OURS(AT)


def test_topologies_are_mapped_over():
    topologies = [LIKELIHOOD.topology(tree) for tree in plain.TREES]
    stacked = torch.tensor(np.stack([own.array for own in topologies]))
    wanted = torch.stack([plain.gtr(torch, own.tree)(AT) for own in topologies])
    assert_close(func.vmap(OURS, (None, 0))(AT, stacked), wanted)


def test_float32_is_computed_in_double():
    rates = AT["rates"].float().requires_grad_()
    value = OURS({"rates": rates})
    value.backward()
    wanted, gradient = LIKELIHOOD.value_and_gradient({"rates": rates.detach()})
    assert_close(
        (value, rates.grad),
        (torch.tensor(wanted), torch.tensor(gradient["rates"]).float()),
        rtol=0,
        atol=0,
    )


def test_bad_input_is_an_error_or_minus_infinity():
    assert OURS({"rates": -AT["rates"]}) == -np.inf
    with pytest.raises(ValueError, match="frequencies must have the shape"):
        OURS({"frequencies": torch.ones(3)})
    for outer in (func.jacfwd, func.jacrev):
        for inner in (
            func.hessian(OURS),
            func.jacrev(func.grad(OURS)),
            func.jacfwd(func.jacfwd(OURS)),
        ):
            with pytest.raises(NotImplementedError, match="second"):
                outer(inner)({"rates": AT["rates"]})


def test_training_reaches_the_maximum_of_the_same_model():
    example = runpy.run_path("docs/examples/torch_rate_matrix.py")
    fitted = felsen.fit("data/dna.fasta", "data/tree.nwk", "GTR+FO")
    assert example["log_likelihood"]().item() == pytest.approx(fitted.log_likelihood, abs=0.01)
