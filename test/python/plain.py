"""Pruning written plainly, for NumPy, JAX and PyTorch alike, and a small problem for it."""

import numpy as np

import felsen

SEQUENCES = {
    "a": "ACGTTACGGA-RAC",
    "b": "ACGTCACGTAGAAC",
    "c": "ATGTCTCGTAGGNC",
    "d": "GCGACTCCTAGGAC",
    "e": "GCGACTTCTACGAT",
}
TREES = [
    "((a:0.1,b:0.2):0.05,(c:0.3,d:0.15):0.1,e:0.25);",
    "((a:0.2,d:0.1):0.15,(c:0.1,e:0.3):0.2,b:0.05);",
    "(((e:0.1,b:0.3):0.1,c:0.2):0.07,d:0.1,a:0.4);",
]
MODEL = "GTR{1.2,3.1,0.7,0.9,4.2}+FU{0.3/0.2/0.22/0.28}"
ALLOWED = {"R": "AG", "N": "ACGT", "-": "ACGT"}
PARTIALS = np.array(
    [[[state in ALLOWED.get(c, c) for state in "ACGT"] for c in row] for row in SEQUENCES.values()],
    dtype=float,
)
# [pair, from, to]: where each of the six rates stands.
PAIRS = np.zeros((6, 4, 4))
PAIRS[range(6), *np.triu_indices(4, 1)] = PAIRS[range(6), *np.triu_indices(4, 1)[::-1]] = 1


def likelihood(tree=TREES[0], **keys):
    return felsen.Likelihood(SEQUENCES, tree, MODEL, **keys)


def exponential(xp, matrices):
    """By a Taylor series, and squaring."""
    term = total = xp.asarray(np.eye(4))
    for k in range(1, 9):
        term = term @ matrices / (64 * k)
        total = total + term
    for _ in range(6):
        total = total @ total
    return total


def with_diagonal(xp, matrices):
    off = matrices * xp.asarray(1 - np.eye(4))
    return off - xp.asarray(np.eye(4)) * off.sum(-1)[..., None]


def by_site(xp, tree, transitions, root, partials):
    """Of `[branch, class, from, to]`, `[class, state]` and `[taxon, site, state]`."""
    below = {n: partials[list(SEQUENCES).index(name)] for n, name in enumerate(tree.labels) if name}
    for node, parent in enumerate(tree.parents.tolist()):
        below[parent] = below.get(parent, 1) * (below[node] @ transitions[node].swapaxes(-1, -2))
    return xp.log((below[len(tree.parents)] * root[:, None, :]).sum(-1).sum(0))


def gtr_by_site(xp, tree, parameters):
    frequencies = parameters["frequencies"] / parameters["frequencies"].sum()
    rates = (parameters["rates"][:, None, None] * xp.asarray(PAIRS)).sum(0) * frequencies
    matrix = with_diagonal(xp, rates) / (frequencies[:, None] * rates).sum()
    transitions = exponential(xp, parameters["branch_lengths"][:, None, None, None] * matrix)
    return by_site(xp, tree, transitions, frequencies[None], xp.asarray(PARTIALS))


def gtr(xp, tree):
    return lambda parameters: gtr_by_site(xp, tree, parameters).sum()


def processes():
    """Arguments for `pruning` on the first tree, in each of its forms."""
    random = np.random.default_rng(1)
    patterns = likelihood().patterns()

    def shares(*shape):
        return random.dirichlet(np.full(shape[-1], 5.0), shape[:-1])

    lengths = {"branch_lengths": random.uniform(0.1, 0.5, 7)}
    return [
        {"transitions": shares(7, 4, 4), "frequencies": shares(4)},
        {
            "transitions": shares(7, 2, 4, 4),
            "frequencies": shares(2, 4),
            "weights": shares(2),
            "partials": 0.9 * patterns.partials + 0.05,
        },
        {"rate_matrices": shares(4, 4), "frequencies": shares(4), "rates": shares(3), **lengths},
        {"rate_matrices": shares(2, 4, 4), "frequencies": shares(2, 4), **lengths},
        {"rate_matrices": shares(7, 2, 4, 4), "frequencies": shares(4), **lengths},
        {
            "rate_matrices": shares(7, 1, 4, 4),
            "frequencies": shares(4),
            "rates": shares(2),
            **lengths,
        },
    ]


def pruning(xp):
    own = likelihood()
    patterns = own.patterns()

    def log_likelihood(given):
        transitions = given.get("transitions")
        if transitions is None:
            scaled = given["branch_lengths"][:, None] * given.get("rates", 1)
            matrices = with_diagonal(xp, given["rate_matrices"])
            transitions = exponential(xp, scaled[..., None, None] * matrices)
        transitions = transitions.reshape(7, -1, 4, 4)
        classes = transitions.shape[1]
        weights = given.get("weights", xp.asarray(np.full(classes, 1 / classes)))
        partials = given.get("partials", xp.asarray(patterns.partials))
        root = weights[:, None] * given["frequencies"]
        return by_site(xp, own.tree, transitions, root, partials) @ xp.asarray(patterns.weights)

    return log_likelihood
