"""felsen.jax under each transform, against pruning written plainly in JAX."""

import gc
import runpy

import jax
import jax.numpy as jnp
import numpy as np
import pandas
import plain
import pytest
from numpy.testing import assert_allclose

import felsen

jax.config.update("jax_enable_x64", True)
LIKELIHOOD = plain.likelihood()
AT = LIKELIHOOD.parameters
OURS = felsen.jax.log_likelihood(LIKELIHOOD)
PLAIN = plain.gtr(jnp, LIKELIHOOD.tree)


def along(at):
    return jax.tree.map(lambda x: jnp.cos(7 * x), at)


def batch(at, size):
    return jax.tree.map(lambda x: jnp.stack([x * (1 + 0.001 * i) for i in range(size)]), at)


def climbed(f, at):
    return jax.tree.map(lambda x, slope: x + 1e-6 * slope, at, jax.grad(f)(at))


def scanned(f, at):
    return jax.lax.scan(lambda own, _: (climbed(f, own), f(own)), at, length=3)[1].sum()


def looped(f, at):
    return jax.lax.while_loop(lambda s: s[0] < 3, lambda s: (s[0] + 1, climbed(f, s[1])), (0, at))[
        1
    ]


TRANSFORMS = {
    "value": lambda f, at: f(at),
    "grad": lambda f, at: jax.value_and_grad(f)(at),
    "jvp": lambda f, at: jax.jvp(f, (at,), (along(at),)),
    "vmap": lambda f, at: jax.vmap(jax.grad(f))(batch(at, 3)),
    "vmap of one": lambda f, at: jax.vmap(jax.value_and_grad(f))(batch(at, 1)),
    "vmap of vmap": lambda f, at: jax.vmap(jax.vmap(f), 1)(batch(batch(at, 2), 3)),
    "grad of vmap": lambda f, at: jax.grad(lambda x: jax.vmap(f)(batch(x, 2)).prod())(at),
    "forward over reverse": lambda f, at: jax.jvp(jax.grad(f), (at,), (along(at),)),
    "hessian": lambda f, at: jax.hessian(f)(at),
    "reverse over reverse": lambda f, at: jax.jacrev(jax.grad(f))(at),
    "reverse over forward": lambda f, at: jax.jacrev(jax.jacfwd(f))(at),
    "forward over forward": lambda f, at: jax.jacfwd(jax.jacfwd(f))(at),
    "grad of scan of grad": lambda f, at: jax.value_and_grad(scanned, 1)(f, at),
    "jvp of while_loop of grad": lambda f, at: jax.jvp(lambda x: looped(f, x), (at,), (along(at),)),
}


def assert_same(ours, wanted, tolerance=1e-8):
    jax.tree.map(
        lambda a, b: assert_allclose(a, b, tolerance, tolerance, strict=True), ours, wanted
    )


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms_agree_with_plain_pruning(name):
    transform = TRANSFORMS[name]
    wanted = jax.jit(transform, static_argnums=0)(PLAIN, AT)
    assert_same(transform(OURS, AT), wanted)
    assert_same(jax.jit(transform, static_argnums=0)(OURS, AT), wanted)


@pytest.mark.parametrize("given", plain.processes())
def test_a_process_of_one_s_own_agrees_to_second_order(given):
    pruning = felsen.jax.pruning(LIKELIHOOD)
    both = jax.jit(
        lambda f: jax.jvp(jax.value_and_grad(f), (given,), (along(given),)), static_argnums=0
    )
    assert_same(both(lambda x: pruning(**x)), both(plain.pruning(jnp)))


def test_nested_functions_capture_a_mapped_topology():
    topologies = [LIKELIHOOD.topology(tree) for tree in plain.TREES]

    @jax.jit
    def outer(topology):
        inner = jax.jit(lambda at: OURS(at, topology))
        return jax.jit(lambda at: jax.value_and_grad(scanned, 1)(inner, at))(AT)

    mapped = jax.vmap(outer)(np.stack([own.array for own in topologies]))
    wanted = jax.jit(jax.value_and_grad(scanned, 1), static_argnums=0)(
        plain.gtr(jnp, topologies[2].tree), AT
    )
    assert_same(jax.tree.map(lambda x: x[2], mapped), wanted)
    assert_same(OURS(AT, topologies[1]), plain.gtr(jnp, topologies[1].tree)(AT))


def test_compiled_code_calls_no_python_and_outlives_the_likelihood():
    lowered = jax.jit(felsen.jax.log_likelihood(plain.likelihood())).lower(AT)
    assert "@felsen" in lowered.as_text() and "callback" not in lowered.as_text()
    compiled = lowered.compile()
    del lowered
    jax.clear_caches()
    gc.collect()
    assert_allclose(compiled(AT), LIKELIHOOD())


@pytest.mark.parametrize("has_doubles", [False, True])
def test_float32_is_computed_in_double(has_doubles):
    at = {name: own.astype(np.float32) for name, own in AT.items()}
    with jax.enable_x64(has_doubles):
        value, gradient = jax.jit(jax.value_and_grad(OURS))(at)
    wanted = jax.tree.map(np.float32, LIKELIHOOD.value_and_gradient(at))
    assert_same((value, gradient), wanted, 0)


@pytest.mark.parametrize("wrong", [-1, np.nan, np.inf])
def test_outside_the_domain_the_value_is_minus_infinity(wrong):
    pruning = felsen.jax.pruning(LIKELIHOOD)
    for f, at in [(OURS, AT)] + [(lambda x: pruning(**x), own) for own in plain.processes()[1:3]]:
        for name, own in at.items():
            outside = {**at, name: jnp.asarray(own).ravel().at[1].set(wrong).reshape(own.shape)}
            value, gradient = jax.value_and_grad(f)(outside)
            assert value == -np.inf and np.isnan(gradient[name]).all(), name


@pytest.mark.parametrize("model", ["HKY+FO+I+G4", "JC+R3"])
def test_extreme_values_give_no_error(model):
    likelihood = felsen.Likelihood(plain.SEQUENCES, plain.TREES[0], model)
    both = jax.jit(jax.value_and_grad(felsen.jax.log_likelihood(likelihood)))
    for name, own in likelihood.parameters.items():
        for extreme in (0, 1e-300, 1e300):
            assert both({**likelihood.parameters, name: np.full_like(own, extreme)})[0] < 0


def test_a_dated_posterior_rules_out_heights_that_are_not_in_order():
    dated = felsen.Likelihood(
        "data/dated.fasta",
        "data/dated.nwk",
        "JC",
        dates="data/dates.csv",
        tree_prior={"model": "coalescent"},
    )
    prior, at = felsen.jax.log_prior(dated), dated.parameters
    assert np.isfinite(jax.hessian(prior)(at)["clock_rate"]["heights"]).all()
    assert felsen.jax.log_likelihood(dated)({"heights": at["heights"][::-1]}) == -np.inf


def test_pandas_objects_are_read_whole():
    table = pandas.read_csv("data/dates.csv", index_col=0)
    sequences = pandas.Series(felsen.simulate("data/dated.nwk", "JC", 20, seed=1))
    wanted = felsen.Likelihood(dict(sequences), "data/dated.nwk", "JC", dates="data/dates.csv")()
    with pandas.option_context("display.max_rows", 4):
        for dates in (table, table["date"], pandas.to_datetime(table["date"])):
            assert felsen.Likelihood(sequences, "data/dated.nwk", "JC", dates=dates)() == wanted


def test_errors_name_their_cause():
    with pytest.raises(ValueError, match="real"):
        jax.jit(OURS)({"rates": AT["rates"] + 1j})
    with pytest.raises(ValueError, match=r"rates must have the shape \(6,\), and has \(5,\)"):
        jax.jit(OURS)({"rates": np.ones(5)})
    with pytest.raises(ValueError, match="transitions must have the shape"):
        felsen.jax.pruning(LIKELIHOOD)(transitions=np.ones((6, 4, 4)), frequencies=np.ones(4))
    with pytest.raises(ValueError, match="fewer than"):
        OURS({"branch_lengths": np.ones(6)}, LIKELIHOOD.topology())
    with pytest.raises(NotImplementedError, match="second"):
        jax.jacfwd(jax.hessian(OURS))(AT)


def test_an_array_that_is_no_topology_is_an_error():
    random = np.random.default_rng(1)
    compiled = jax.jit(jax.grad(OURS))
    for wrong in (-5, 9, 2**30):
        for _ in range(20):
            rows = LIKELIHOOD.topology().array
            rows[random.integers(7), random.integers(3)] = wrong
            with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match="topology"):
                jax.block_until_ready(compiled(AT, rows))


def test_numpyro_agrees_with_our_own_sampler():
    example = runpy.run_path("docs/examples/numpyro_dating.py")
    sampled = felsen.sample(**example["job"], seed=1)
    for name in ("clock_rate", "population_size", "heights"):
        draws, own = example["draws"][name], sampled.summary[name]
        assert (abs(draws.mean(0) - own["mean"]) < 0.25 * own["sd"]).all(), name
        assert_allclose(draws.std(0), own["sd"], rtol=0.25)
    assert sampled.to_arviz().posterior["heights"].shape == (4, 1000, 15)
