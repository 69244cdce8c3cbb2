"""From the shapes of a call in JAX or PyTorch to the native function of one flat vector.

That vector holds the arrays in the order of their names.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from felsen._likelihood import Likelihood, Shape, require_dict, require_shape
from felsen._native import Function, Topology

Shapes = Mapping[str, Shape]

_PROCESS_NAMES = (
    "transitions",
    "rate_matrices",
    "branch_lengths",
    "frequencies",
    "rates",
    "weights",
    "partials",
)


def _topology_array(likelihood: Likelihood, topology: Any) -> Any:
    """From None, a `Topology`, or an array like its own, which may be traced."""
    own = likelihood.topology().array
    if topology is None:
        return own
    if likelihood._has_clock:
        raise ValueError("with a clock, a likelihood serves only its own tree")
    if isinstance(topology, Topology) or not hasattr(topology, "shape"):
        return likelihood.topology(topology).array
    require_shape("topology", tuple(topology.shape), own.shape)
    return topology


def _branch_counts(likelihood: Likelihood, has_topology: bool) -> range:
    """Other trees may have more branches or fewer. Each call checks that none is missing."""
    own = len(likelihood.tree.parents)
    return range(1, len(likelihood.topology().array) + 1) if has_topology else range(own, own + 1)


def _of_parameters(
    likelihood: Likelihood, is_prior: bool, shapes: Shapes, has_topology: bool
) -> Function:
    if has_topology and "branch_lengths" not in shapes:
        raise ValueError("another topology needs its branch_lengths")
    counts = _branch_counts(likelihood, has_topology)
    for name, shape in shapes.items():
        if name != "branch_lengths" or len(shape) != 1 or shape[0] not in counts:
            require_shape(name, shape, likelihood._shape_of(name))
    return Function.of_parameters(likelihood._posterior, is_prior, shapes)


def _classes_in(shapes: Shapes) -> int:
    axes = [("weights", 1, 0), ("rates", 1, 0), ("frequencies", 2, 0), ("transitions", 4, 1)]
    axes += [("rate_matrices", 3, 0), ("rate_matrices", 4, 1)]
    counts = (shapes[name][axis] for name, rank, axis in axes if len(shapes.get(name, ())) == rank)
    return max(next(counts, 1), 1)


def _require_names(shapes: Shapes) -> None:
    for name in shapes:
        if name not in _PROCESS_NAMES:
            raise ValueError(f"pruning takes no {name!r}, but {', '.join(_PROCESS_NAMES)}")
    needed = shapes.keys() - {"weights", "partials"}
    forms = [{"transitions"}, {"rate_matrices", "branch_lengths"}]
    if needed not in [form | {"frequencies"} for form in (*forms, forms[1] | {"rates"})]:
        raise ValueError(
            "pruning takes frequencies, and either transitions, "
            "or rate_matrices with branch_lengths and any rates"
        )


def _of_process(
    likelihood: Likelihood, partition: int, shapes: Shapes, has_topology: bool
) -> Function:
    _require_names(shapes)
    patterns, counts = likelihood.patterns(partition), _branch_counts(likelihood, has_topology)
    first = shapes.get("transitions", shapes.get("branch_lengths"))
    branches = first[0] if first and first[0] in counts else len(likelihood.tree.parents)
    classes, states = _classes_in(shapes), len(patterns.states)
    square = (states, states)
    if shapes.get("rate_matrices") == (branches, *square) and not shapes.keys() & {
        "weights",
        "rates",
    }:
        raise ValueError(
            "rate_matrices by branch are [branch, 1, from, to]; by class, they need weights"
        )
    allowed: dict[str, list[Shape]] = {
        "transitions": [(branches, classes, *square)] + [(branches, *square)] * (classes == 1),
        "rate_matrices": [square, (classes, *square)]
        + [(branches, own, *square) for own in (1, classes)],
        "branch_lengths": [(branches,)],
        "frequencies": [(states,), (classes, states)],
        "rates": [(classes,)],
        "weights": [(classes,)],
        "partials": [(len(patterns.taxa), len(patterns.weights), states)],
    }
    for name, shape in shapes.items():
        require_shape(name, shape, *allowed[name])
    return Function.of_process(likelihood._posterior, partition, classes, shapes)


# A framework's own part: from the arrays in order, the function for their shapes, and the topology.
Apply = Callable[[dict[str, Any], Callable[[Shapes], Function], Any], Any]


@dataclass(frozen=True)
class _InFramework:
    apply: Apply
    likelihood: Likelihood

    def _call(
        self, make: Callable[..., Function], option: int, named: Mapping[str, Any], topology: Any
    ) -> Any:
        def function_for(shapes: Shapes) -> Function:
            key, known = (
                (make, option, topology is None, *shapes.items()),
                self.likelihood._functions,
            )
            if key not in known:
                known[key] = make(self.likelihood, option, shapes, topology is not None)
            return known[key]

        require_dict(named)
        arrays = {name: named[name] for name in sorted(named) if named[name] is not None}
        return self.apply(arrays, function_for, _topology_array(self.likelihood, topology))


class LogLikelihood(_InFramework):
    def __call__(self, parameters: Mapping[str, Any], topology: Any = None) -> Any:
        return self._call(_of_parameters, False, parameters, topology)


class LogPrior(_InFramework):
    def __call__(self, parameters: Mapping[str, Any]) -> Any:
        return self._call(_of_parameters, True, parameters, None)


@dataclass(frozen=True)
class Pruning(_InFramework):
    partition: int

    def __call__(self, topology: Any = None, **arrays: Any) -> Any:
        return self._call(_of_process, self.partition, arrays, topology)
