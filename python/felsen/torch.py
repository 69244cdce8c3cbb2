"""The likelihood in PyTorch.

Its functions work under autograd and `torch.func`, up to second derivatives. They compute in double
precision on the CPU, whatever the inputs' type and device. Outside the domain the value is minus
infinity, and the derivatives are NaN.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad

from felsen import _functions
from felsen._likelihood import Likelihood
from felsen._native import Function

__all__ = ["log_likelihood", "log_prior", "pruning"]


def log_likelihood(likelihood: Likelihood) -> Callable[..., Tensor]:
    """A function `f(parameters, topology=None)`.

    `parameters` is a dict like the likelihood's, and those that it lacks are constants. `topology`
    is a `Topology`, or a tensor of its `array`, which may be mapped over.
    """
    return _functions.LogLikelihood(_call, likelihood)


def log_prior(likelihood: Likelihood) -> Callable[..., Tensor]:
    """A function `f(parameters)`: the likelihood's `priors`, `tree_prior` and `calibrations`."""
    return _functions.LogPrior(_call, likelihood)


def pruning(likelihood: Likelihood, partition: int = 0) -> Callable[..., Tensor]:
    """A function `f(topology=None, **tensors)`: the log-likelihood under a model of your own.

    It takes `frequencies`; `transitions`, or `rate_matrices` with `branch_lengths` and any `rates`;
    and optionally `weights` and `partials`. docs/python.md has their shapes.
    """
    return _functions.Pruning(_call, likelihood, partition)


def _call(
    named: dict[str, Any], function_for: Callable[[_functions.Shapes], Function], topology: Any
) -> Tensor:
    given = [own for own in named.values() if isinstance(own, Tensor) and own.is_floating_point()]
    like = max(given, key=Tensor.element_size, default=torch.zeros(0, dtype=torch.float64))
    tensors = {name: _in_double(own) for name, own in named.items()}
    function = function_for({name: tuple(own.shape) for name, own in tensors.items()})
    point = torch.cat([own.reshape(own.numel()) for own in tensors.values()] or [like])
    rows = torch.as_tensor(topology)
    # The gradient costs less at once than after the value.
    operation = _Gradient if point.requires_grad else _Value
    return _apply(operation, function, rows, point)[0].to(like.device, like.dtype)


def _in_double(value: Any) -> Tensor:
    own = value if isinstance(value, Tensor) else torch.tensor(np.asarray(value))
    if own.is_complex():
        raise ValueError(f"parameters must be real, and not {own.dtype}")
    return own.to("cpu", torch.float64)


def _apply(operation: Any, *operands: Any) -> tuple[Tensor, ...]:
    return tuple(operation.apply(*operands))


def _compute(order: int, function: Function, *operands: Tensor) -> tuple[Tensor, ...]:
    return tuple(map(torch.from_numpy, function(order, *(x.numpy(force=True) for x in operands))))


def _product(function: Function, rows: Tensor, point: Tensor, direction: Tensor) -> Tensor:
    return _apply(_Product, function, rows, *_apply(_Last, point), direction)[0]


@contextmanager
def _saved_for_jvp(ctx: Any) -> Iterator[list[Tensor]]:
    """PyTorch turns forward mode off in a rule, where an outer `jvp` would silently get zero."""
    with forward_ad._set_fwd_grad_enabled(True):
        yield [forward_ad.unpack_dual(own).primal for own in ctx.saved_tensors]


class _Operation(torch.autograd.Function):
    """Takes a native function, topologies and points. Leading axes are batches."""

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
        ctx.function = inputs[0]
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*inputs[1:3], *output[1:])
        ctx.save_for_forward(*inputs[1:3], *output[1:])

    @classmethod
    def vmap(
        cls, info: Any, axes: Sequence[int | None], function: Function, *operands: Tensor
    ) -> Any:
        fronts = [
            own.expand(info.batch_size, *own.shape) if axis is None else own.movedim(axis, 0)
            for own, axis in zip(operands, axes[1:], strict=True)
        ]
        results = _apply(cls, function, *fronts)
        return results, (0,) * len(results)


class _Value(_Operation):
    @staticmethod
    def forward(function: Function, rows: Tensor, point: Tensor) -> tuple[Tensor, ...]:
        return _compute(0, function, rows, point)

    @staticmethod
    def backward(ctx: Any, *of_outputs: Any) -> Any:
        gradient = _apply(_Gradient, ctx.function, *ctx.saved_tensors)[1]
        return None, None, None if of_outputs[0] is None else of_outputs[0][..., None] * gradient

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        with _saved_for_jvp(ctx) as operands:
            return ((_apply(_Gradient, ctx.function, *operands)[1] * tangents[2]).sum(-1),)


class _Gradient(_Operation):
    """Gives the value too."""

    @staticmethod
    def forward(function: Function, rows: Tensor, point: Tensor) -> tuple[Tensor, ...]:
        return _compute(1, function, rows, point)

    @staticmethod
    def backward(ctx: Any, *of_outputs: Any) -> Any:
        rows, point, gradient = ctx.saved_tensors
        of_value, of_gradient = of_outputs
        terms = [] if of_value is None else [of_value[..., None] * gradient]
        if of_gradient is not None:
            terms.append(_product(ctx.function, rows, point, of_gradient))
        return None, None, sum(terms[1:], terms[0]) if terms else None

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        with _saved_for_jvp(ctx) as (rows, point, gradient):
            slope = (gradient * tangents[2]).sum(-1)
            return slope, _product(ctx.function, rows, point, tangents[2])


class _Product(_Operation):
    """The Hessian times a direction, in which it is linear and its own transpose."""

    @staticmethod
    def forward(
        function: Function, rows: Tensor, point: Tensor, direction: Tensor
    ) -> tuple[Tensor, ...]:
        return _compute(2, function, rows, point, direction)

    @staticmethod
    def backward(ctx: Any, *of_outputs: Any) -> Any:
        if of_outputs[0] is None:
            return None, None, None, None
        return None, None, None, *_apply(_Product, ctx.function, *ctx.saved_tensors, *of_outputs)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        with _saved_for_jvp(ctx) as operands:
            return _apply(_Product, ctx.function, *operands, tangents[3])


class _Last(torch.autograd.Function):
    """The identity, which fails only if a derivative through it is really asked for."""

    generate_vmap_rule = True

    @staticmethod
    def forward(point: Tensor) -> tuple[Tensor]:
        return (point.clone(),)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, *_: Any) -> Any:
        raise NotImplementedError("felsen gives derivatives up to the second")

    jvp = backward
