"""Dates a tree with NumPyro's NUTS, on felsen's likelihood and priors."""

from typing import Any

import jax
import jax.numpy as jnp
from numpyro.infer import MCMC, NUTS

import felsen

jax.config.update("jax_enable_x64", True)
broad = {"distribution": "lognormal", "loc": 0, "scale": 6}
job: dict[str, Any] = dict(alignment="data/dated.fasta", tree="data/dated.nwk", model="K80{4}")
job |= dict(dates="data/dates.csv", tree_prior={"model": "coalescent"})
job |= dict(priors={"clock_rate": broad, "population_size": broad})
likelihood = felsen.Likelihood(**job)
terms = [felsen.jax.log_likelihood(likelihood), felsen.jax.log_prior(likelihood)]

parents, lengths = likelihood.tree.parents.tolist(), likelihood.tree.lengths
inner = sorted(set(parents))
known = dict(zip(inner, likelihood.parameters["heights"], strict=True))
floors = dict.fromkeys(inner, 0.0)  # For each node, the age of the oldest tip below it.
for node, parent in enumerate(parents):
    floors[parent] = max(floors[parent], floors.get(node, known[parent] - lengths[node]))


def constrained(z: jax.Array) -> tuple[dict[str, jax.Array], jax.Array]:
    """Each node lies some share of the way up to its parent. Returns the log Jacobian too."""
    heights, jacobian = {inner[-1]: floors[inner[-1]] + jnp.exp(z[2])}, z[:3].sum()
    for node, share in zip(inner[-2::-1], jax.nn.sigmoid(z[3:]), strict=True):
        room = heights[parents[node]] - floors[node]
        heights[node] = floors[node] + share * room
        jacobian += jnp.log(room * share * (1 - share))
    named = {"clock_rate": jnp.exp(z[0]), "population_size": jnp.exp(z[1])}
    return named | {"heights": jnp.stack([heights[node] for node in inner])}, jacobian


def potential(z: jax.Array) -> jax.Array:
    parameters, jacobian = constrained(z)
    return -sum((term(parameters) for term in terms), jacobian)


mcmc = MCMC(NUTS(potential_fn=potential), num_warmup=500, num_samples=2000, progress_bar=False)
mcmc.run(jax.random.key(1), init_params=jnp.zeros(len(inner) + 2).at[0].set(-5))
draws = jax.vmap(constrained)(mcmc.get_samples())[0]
print(
    "The rate is", draws["clock_rate"].mean(), "and the root's age", draws["heights"][:, -1].mean()
)
