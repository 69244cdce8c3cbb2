"""Times a gradient from NumPy, JAX and PyTorch beside the C++ call, and plain pruning in JAX.

Usage: python tools/bench/python.py ALIGNMENT TREE, after `bazel build //tools:time_gradient`.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch

import felsen

MODEL = "GTR{1.2,3.1,0.7,0.9,4.2}+FU{0.3/0.2/0.22/0.28}+G4{0.5}"
# The means of that gamma's quarters.
CATEGORY_RATES = np.array([0.03338775338, 0.25191591759, 0.82026848197, 2.89442784705])
TURNS = 41


def plain_pruning(likelihood: felsen.Likelihood) -> Callable[[Any], jax.Array]:
    """In its favour, it is unrolled, and has neither rescaling nor the gamma's derivative."""
    patterns, tree = likelihood.patterns(), likelihood.tree
    tips = dict(zip(patterns.taxa, patterns.partials, strict=True))

    def log_likelihood(parameters: Any) -> jax.Array:
        frequencies = parameters["frequencies"] / parameters["frequencies"].sum()
        upper = jnp.zeros((4, 4)).at[np.triu_indices(4, 1)].set(parameters["rates"])
        rates = (upper + upper.T) * frequencies
        matrix = (rates - jnp.diag(rates.sum(1))) / (frequencies @ rates.sum(1))
        scale = jnp.sqrt(frequencies)
        roots, vectors = jnp.linalg.eigh(scale[:, None] * matrix / scale)
        times = parameters["branch_lengths"][:, None, None] * CATEGORY_RATES[:, None]
        left, right = vectors / scale[:, None], vectors.T * scale
        transitions = jnp.einsum("ik,bck,kj->bcji", left, jnp.exp(times * roots), right)
        below: dict[int, Any] = {n: tips[own] for n, own in enumerate(tree.labels) if own in tips}
        for node, parent in enumerate(tree.parents.tolist()):
            below[parent] = below.get(parent, 1) * (below[node] @ transitions[node])
        return jnp.log((below[len(tree.parents)] @ frequencies).mean(0)) @ patterns.weights

    return log_likelihood


def gradients(likelihood: felsen.Likelihood) -> dict[str, Callable[[], Any]]:
    """Each returns the derivatives in the lengths, and computes all."""
    at = likelihood.parameters
    arrays = jax.tree.map(jnp.asarray, at)
    tensors = {name: torch.tensor(own, requires_grad=True) for name, own in at.items()}
    in_torch = felsen.torch.log_likelihood(likelihood)

    def jitted(f: Callable[[Any], jax.Array]) -> Callable[[], Any]:
        both = jax.jit(jax.value_and_grad(f))
        return lambda: both(arrays)[1]["branch_lengths"].block_until_ready()

    return {
        "NumPy": lambda: likelihood.value_and_gradient(at)[1]["branch_lengths"],
        "jitted JAX": jitted(felsen.jax.log_likelihood(likelihood)),
        "PyTorch": lambda: torch.autograd.grad(in_torch(tensors), list(tensors.values()))[0],
        "plain pruning in jitted JAX": jitted(plain_pruning(likelihood)),
    }


def seconds_of(call: Callable[[], Any], count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        call()
    return (time.perf_counter() - start) / count


def main(alignment: str, tree: str) -> None:
    jax.config.update("jax_enable_x64", True)
    likelihood = felsen.Likelihood(alignment, tree, MODEL)
    calls = gradients(likelihood)
    for call in calls.values():
        np.testing.assert_allclose(call(), likelihood.gradient()["branch_lengths"], 1e-6, 1e-4)
    counts = {name: max(1, round(0.1 / seconds_of(call, 2))) for name, call in calls.items()}

    times: dict[str, list[float]] = {name: [] for name in ["C++", *calls]}
    command = ["bazel-bin/tools/time_gradient", alignment, tree, MODEL]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cpp:
        assert cpp.stdin and cpp.stdout
        for _ in range(TURNS):
            print(counts["NumPy"], file=cpp.stdin, flush=True)
            times["C++"].append(float(cpp.stdout.readline()))
            for name, call in calls.items():
                times[name].append(seconds_of(call, counts[name]))
    print("| a full gradient from | ms | in C++ calls |\n| --- | --- | --- |")
    for name, each in times.items():
        median = statistics.median(each)
        print(f"| {name} | {1e3 * median:.2f} | {median / statistics.median(times['C++']):.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
