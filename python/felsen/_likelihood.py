"""The likelihood as a function of NumPy's arrays."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from felsen import _native
from felsen._inputs import is_one_tree, job_text, read_trees
from felsen._native import Incremental, Topology, Tree
from felsen._results import Reals
from felsen._warnings import warned

Shape = tuple[int, ...]
Values = Mapping[str, ArrayLike] | None


class Hessian(NamedTuple):
    """Over the entries that are not fixed, which `labels` names."""

    labels: list[str]
    matrix: Reals


@dataclass(frozen=True)
class Patterns:
    """The distinct columns of one partition."""

    taxa: list[str]
    states: list[str]
    weights: Reals
    pattern_of_site: NDArray[np.uint32]
    _source: tuple[_native.Posterior, int] = field(repr=False)

    @property
    def partials(self) -> Reals:
        """`[taxon, pattern, state]`: 1 for each state that a character allows, and else 0."""
        return self._source[0].partials(self._source[1])


def require_shape(name: str, shape: Shape, *allowed: Shape) -> None:
    if shape not in allowed:
        wanted = " or ".join(map(str, dict.fromkeys(allowed)))
        raise ValueError(f"{name} must have the shape {wanted}, and has {shape}")


def _stacked(each: list[Any]) -> Any:
    if isinstance(each[0], dict):
        return {name: _stacked([own[name] for own in each]) for name in each[0]}
    if len({np.shape(own) for own in each}) > 1:
        raise ValueError("the derivatives of a batch need trees with equally many branches")
    return np.array(each)


def _fingerprint(posterior: _native.Posterior) -> float:
    name, first = next(iter(posterior.parameters().items()))
    values = {name: np.where(np.isnan(first), 0.1, first)}
    try:
        topology = posterior.prepare(posterior.tree)[0]
        return float(posterior.evaluate([topology], [values], "value", {})[0]["value"])
    except ValueError:
        return 0.0


def require_dict(parameters: object) -> None:
    if not isinstance(parameters, Mapping):
        raise ValueError(f"parameters are a dict by name, and no {type(parameters).__name__}")


class Likelihood:
    """Compressed data under a model, on a tree. The keywords are the keys of a job, and `dates`.

    Its methods take a dict like `parameters`, in which any may be left out. They take another
    `tree` too, or a list of trees. Results then have one more axis in front, as parameters may.
    Threads may share a likelihood. Its pickle reads any files again.
    """

    def __init__(self, alignment: Any, tree: Any, model: Any = None, **keys: Any) -> None:
        # Text would number the nodes anew, so a tree that is given by arrays goes beside the job.
        own = None if isinstance(tree, str | os.PathLike) else self._only(read_trees(tree))
        keys = {"threads": 1, **keys, "alignment": alignment, "model": model}
        self._source = (job_text({**keys, "tree": own.newick if own else tree}), os.getcwd(), own)
        self._posterior = warned(_native.load(*self._source))

    @cached_property
    def _posterior(self) -> _native.Posterior:
        """For an unpickled one. An error within unpickling would hang a pool of processes."""
        posterior = _native.load(*self._source)[0]
        if not np.isclose(_fingerprint(posterior), self._pickled_value, rtol=1e-10):
            raise ValueError("the files of this likelihood have changed since it was pickled")
        return posterior

    @cached_property
    def _topology(self) -> Topology:
        return self._posterior.prepare(self._posterior.tree)[0]

    @cached_property
    def _shapes(self) -> dict[str, Shape]:
        return {name: own.shape for name, own in self.parameters.items()}

    @cached_property
    def _functions(self) -> dict[object, _native.Function]:
        return {}

    @property
    def _has_clock(self) -> bool:
        return "heights" in self._shapes

    @staticmethod
    def _only(trees: list[Tree]) -> Tree:
        if len(trees) != 1:
            raise ValueError(f"one tree is needed, and there are {len(trees)}")
        return trees[0]

    def __getstate__(self) -> tuple[Any, ...]:
        return self._source, _fingerprint(self._posterior)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._source, self._pickled_value = state

    def __deepcopy__(self, memo: object) -> "Likelihood":
        return self

    def __repr__(self) -> str:
        return f"<Likelihood of {len(self.patterns().taxa)} taxa, in {', '.join(self._shapes)}>"

    @property
    def parameters(self) -> dict[str, Reals]:
        """Copies of the tree's and the model's values, by their names in a job."""
        return self._posterior.parameters()

    @property
    def tree(self) -> Tree:
        """Its branches are in the order of `branch_lengths`."""
        return self._topology.tree

    def patterns(self, partition: int = 0) -> Patterns:
        """The data as pruning sees them."""
        return Patterns(*self._posterior.patterns(partition), (self._posterior, partition))

    def topology(self, tree: Any = None) -> Topology:
        """A tree of the same taxa, made ready for many calls. By default it is this one's."""
        if tree is None:
            return self._topology
        if self._has_clock:
            raise ValueError("with a clock, a likelihood serves only its own tree")
        if isinstance(tree, Topology) and self._posterior.owns(tree):
            return tree
        return warned(self._posterior.prepare(self._only(read_trees(tree))))

    def incremental(self, tree: Any = None) -> Incremental:
        """For samplers and searches, which change a little at a time. It shares the data."""
        if self._has_clock:
            raise ValueError("an incremental likelihood has no clock")
        return Incremental(self._posterior, self.topology(tree).tree)

    def value(self, parameters: Values = None, tree: Any = None) -> Any:
        """The log-likelihood, which is minus infinity if the data have probability zero."""
        return self._evaluate(parameters, tree, "value")[0]

    __call__ = value

    def gradient(self, parameters: Values = None, tree: Any = None) -> dict[str, Reals]:
        """In each parameter that is not fixed."""
        return self.value_and_gradient(parameters, tree)[1]

    def value_and_gradient(
        self, parameters: Values = None, tree: Any = None
    ) -> tuple[Any, dict[str, Reals]]:
        """Both, at the cost of the gradient."""
        value, gradient, _ = self._evaluate(parameters, tree, "gradient")
        return value, gradient

    def hvp(self, parameters: Values, direction: Values, tree: Any = None) -> dict[str, Reals]:
        """The Hessian times a direction, in which a parameter that is left out is zero."""
        product: dict[str, Reals] = self._evaluate(parameters, tree, "hvp", direction)[1]
        return product

    def hessian(self, parameters: Values = None, tree: Any = None) -> Hessian:
        """The whole matrix, with its labels."""
        _, matrix, labels = self._evaluate(parameters, tree, "hessian")
        return Hessian(labels, matrix)

    def site_log_likelihoods(self, parameters: Values = None, tree: Any = None) -> Reals:
        """One for each site or codon, in the order of the alignment."""
        each: Reals = self._evaluate(parameters, tree, "sites")[1]
        return each

    def _shape_of(self, name: str) -> Shape:
        if name not in self._shapes:
            raise ValueError(f"there is no parameter {name!r}; there are {', '.join(self._shapes)}")
        return self._shapes[name]

    def _by_tree(
        self, values: Values, topologies: list[Topology], is_batch: bool
    ) -> list[dict[str, Reals]]:
        each: list[dict[str, Reals]] = [{} for _ in topologies]
        values = {} if values is None else values
        require_dict(values)
        for name, given in values.items():
            try:
                array = np.asarray(given, dtype=np.float64, order="C")
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from None
            for i, topology in enumerate(topologies):
                shape = self._shape_of(name)
                if name == "branch_lengths" and topology is not self._topology:
                    shape = topology.tree.parents.shape
                require_shape(name, array.shape, shape, (len(each), *shape) if is_batch else shape)
                each[i][name] = array[i, ...] if array.ndim > len(shape) else array
        return each

    def _evaluate(
        self, parameters: Values, tree: Any, output: str, direction: Values = None
    ) -> tuple[Any, Any, list[str]]:
        """The value, the output, and the labels of a matrix."""
        is_batch = tree is not None and not is_one_tree(tree)
        if is_batch and (self._has_clock or not isinstance(tree, Iterable)):
            self.topology(tree)  # It raises the error.
        topologies = [self.topology(own) for own in (tree if is_batch else [tree])]
        if not topologies:
            raise ValueError("the list of trees is empty")
        values = self._by_tree(parameters, topologies, is_batch)
        if direction is None:
            each = self._posterior.evaluate(topologies, values, output, {})
        else:
            calls = zip(
                topologies, values, self._by_tree(direction, topologies, is_batch), strict=True
            )
            each = [self._posterior.evaluate([t], [v], output, d)[0] for t, v, d in calls]
        gather = _stacked if is_batch else lambda only: only[0]
        value, result = (gather([own[key] for own in each]) for key in ("value", output))
        return value, result, each[0].get("labels", [])
