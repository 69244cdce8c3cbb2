"""The likelihood in JAX, on the CPU.

Its functions compose with its transforms, up to second derivatives, and compiled code calls the
kernels without Python. They compute in double precision whatever the inputs' type. Outside the
domain the value is minus infinity, and the derivatives are NaN.
"""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from felsen import _functions, _native
from felsen._likelihood import Likelihood
from felsen._native import Function

__all__ = ["log_likelihood", "log_prior", "pruning"]


def log_likelihood(likelihood: Likelihood) -> Callable[..., jax.Array]:
    """A function `f(parameters, topology=None)`.

    `parameters` is a dict like the likelihood's, and those that it lacks are constants. `topology`
    is a `Topology`, or its `array`, which may be traced and mapped over.
    """
    return _functions.LogLikelihood(_call, likelihood)


def log_prior(likelihood: Likelihood) -> Callable[..., jax.Array]:
    """A function `f(parameters)`: the likelihood's `priors`, `tree_prior` and `calibrations`."""
    return _functions.LogPrior(_call, likelihood)


def pruning(likelihood: Likelihood, partition: int = 0) -> Callable[..., jax.Array]:
    """A function `f(topology=None, **arrays)`: the log-likelihood under a model of your own.

    It uses only the likelihood's data and tree. The arrays are:

    - `frequencies` at the root, as `[state]` or `[class, state]`;
    - `transitions`, as `[branch, from, to]` or `[branch, class, from, to]`;
    - or else `branch_lengths` with `rate_matrices`, whose diagonals are not read. They are one
      `[from, to]`, `[class, from, to]`, or `[branch, class or 1, from, to]`. `rates` may give each
      class a factor;
    - optionally the classes' `weights`, which are otherwise equal;
    - optionally `partials` from 0 to 1, in the shape of `likelihood.patterns().partials`.
    """
    return _functions.Pruning(_call, likelihood, partition)


def _call(
    named: dict[str, Any], function_for: Callable[[_functions.Shapes], Function], topology: Any
) -> jax.Array:
    arrays = {name: jnp.asarray(own) for name, own in named.items()}
    function = function_for({name: own.shape for name, own in arrays.items()})
    dtype = jnp.promote_types(jnp.result_type(float, *arrays.values()), jnp.float32)
    if dtype.kind != "f":
        raise ValueError(f"parameters must be real, and not {dtype}")
    point = jnp.concatenate([jnp.zeros(0), *(own.ravel() for own in arrays.values())], dtype=dtype)
    rows = jnp.asarray(topology, jnp.int32)
    value: jax.Array = _felsen.bind(rows, point, function=function, order=0)[0]
    return value


# Order 0 gives the value, 1 the gradient too, and 2 the Hessian times a third operand. The
# derivative of each is the next, and the last is its own transpose. Leading axes are batches.
_felsen = Primitive("felsen")
_felsen.multiple_results = True


def _eagerly(*operands: jax.Array, function: Function, order: int) -> list[jax.Array]:
    results = function(order, *map(np.asarray, operands))
    return [jnp.asarray(own, operands[1].dtype) for own in results]


def _result_types(rows: Any, point: Any, *_: Any, function: Function, order: int) -> list[Any]:
    shapes = [[point.shape[:-1]], [point.shape[:-1], point.shape], [point.shape]][order]
    return [jax.core.ShapedArray(shape, point.dtype) for shape in shapes]


def _lowered(context: Any, *operands: Any, function: Function, order: int) -> Any:
    context.module_context.add_keepalive(function)
    attributes = {"function": np.int64(function.number), "order": np.int64(order)}
    return jax.ffi.ffi_lowering("felsen")(context, *operands, **attributes)


def _batched(
    operands: Sequence[jax.Array], axes: Sequence[int | None], **options: Any
) -> tuple[list[jax.Array], list[int]]:
    pairs = list(zip(operands, axes, strict=True))
    size = next(own.shape[axis] for own, axis in pairs if axis is not None)
    fronts = [
        jnp.broadcast_to(own, (size, *own.shape)) if axis is None else jnp.moveaxis(own, axis, 0)
        for own, axis in pairs
    ]
    results = _felsen.bind(*fronts, **options)
    return results, [0] * len(results)


def _jvp(
    primals: Sequence[Any], tangents: Sequence[Any], *, function: Function, order: int
) -> tuple[list[jax.Array], list[jax.Array]]:
    def at(order: int, *direction: Any) -> list[jax.Array]:
        return list(_felsen.bind(*primals[:2], *direction, function=function, order=order))

    if order == 2:
        if not isinstance(tangents[1], ad.Zero):
            raise NotImplementedError("felsen gives derivatives up to the second")
        return at(2, primals[2]), at(2, ad.instantiate_zeros(tangents[2]))
    tangent = ad.instantiate_zeros(tangents[1])
    value, gradient = at(1)
    slope = jnp.sum(gradient * tangent, axis=-1)
    return ([value], [slope]) if order == 0 else ([value, gradient], [slope, *at(2, tangent)])


def _transposed(cotangents: Sequence[Any], rows: Any, point: Any, _: Any, **options: Any) -> Any:
    return None, None, *_felsen.bind(rows, point, ad.instantiate_zeros(cotangents[0]), **options)


jax.ffi.register_ffi_target("felsen", _native.xla_handler(), platform="cpu")
_felsen.def_impl(_eagerly)
_felsen.def_abstract_eval(_result_types)
mlir.register_lowering(_felsen, _lowered, platform="cpu")
batching.primitive_batchers[_felsen] = _batched
ad.primitive_jvps[_felsen] = _jvp
ad.primitive_transposes[_felsen] = _transposed
