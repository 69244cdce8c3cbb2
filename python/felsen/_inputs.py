"""From Python's objects to the keys of a job.

Biopython's and DendroPy's are known by their attributes, so neither is imported.
"""

import csv
import io
import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from felsen import _native
from felsen._native import Topology, Tree
from felsen._warnings import warned

_ALIGNMENT_KEYS = {"path", "text", "sequences", "type", "genetic_code", "states", "ambiguity"}
_DATE_KEYS = {"path", "text", "pattern", "ago"}
# In the order of the library's DataType.
_TYPES = ["dna", "protein", "codon", "binary"]


def _file_key(source: str | os.PathLike[str]) -> dict[str, Any]:
    return {"text" if isinstance(source, str) and "\n" in source else "path": os.fspath(source)}


def _characters(name: str, sequence: Any, key: Mapping[str, Any]) -> str:
    sequence = getattr(sequence, "seq", sequence)
    if hasattr(sequence, "symbols_as_string"):
        return str(sequence.symbols_as_string())
    if isinstance(sequence, bytes):
        return sequence.decode()
    if not isinstance(sequence, np.ndarray | list | tuple):
        return str(sequence)
    array = np.asarray(sequence)
    if array.ndim == 1 and array.dtype.kind in "USO":
        return "".join(array.astype(str))
    kind = key.get("type", "dna")
    if array.ndim != 1 or array.dtype.kind not in "iu" or kind not in _TYPES:
        raise ValueError(f"the sequence {name} must be characters, or numbers of {_TYPES}")
    states = _native.states_of(_TYPES.index(kind), key.get("genetic_code", 1))
    if array.max(initial=0) >= len(states):
        raise ValueError(f"the sequence {name} has {array.max()}, which is no state of {kind}")
    return "".join(states[i] if i >= 0 else "?" * len(states[0]) for i in array.tolist())


def _named_sequences(source: Any) -> Iterable[tuple[Any, Any]]:
    if hasattr(source, "taxon_namespace"):
        return ((taxon.label, sequence) for taxon, sequence in source.items())
    if isinstance(source, Mapping):
        return source.items()
    if hasattr(source, "coordinates"):
        return ((record.id, row) for record, row in zip(source.sequences, source, strict=True))
    if isinstance(source, tuple) and len(source) == 2 and not hasattr(source[0], "id"):
        return zip(*source, strict=True)
    return ((getattr(row, "id", number), row) for number, row in enumerate(source))


def _alignment_key(source: Any) -> dict[str, Any]:
    if isinstance(source, str | os.PathLike):
        return _file_key(source)
    is_key = isinstance(source, Mapping) and source.keys() <= _ALIGNMENT_KEYS
    key = dict(source) if is_key else {"sequences": source}
    if "sequences" in key:
        named = [(str(name), row) for name, row in _named_sequences(key["sequences"])]
        key["sequences"] = {}
        for name, row in named:
            if name in key["sequences"]:
                raise ValueError(f"two sequences have the name {name}")
            key["sequences"][name] = _characters(name, row, key)
    return key


def _from_nodes(
    root: Any,
    children: Callable[[Any], list[Any]],
    describe: Callable[[Any], tuple[float | None, str | None]],
) -> Tree:
    """Numbers the nodes in post-order, as Newick text does."""
    order, waiting = [], [root]
    while waiting:
        order.append(waiting.pop())
        waiting += children(order[-1])
    order.reverse()
    above = {id(child): number for number, node in enumerate(order) for child in children(node)}
    lengths, labels = zip(*map(describe, order), strict=True)
    return Tree(
        [above[id(node)] for node in order[:-1]],
        [math.nan if length is None else length for length in lengths[:-1]],
        [label or "" for label in labels],
    )


def is_one_tree(source: Any) -> bool:
    """Whether it is anything but a list of trees. A file may still hold many."""
    return isinstance(source, str | os.PathLike | Mapping | Tree | Topology) or any(
        hasattr(source, name) for name in ("seed_node", "root")
    )


def read_trees(source: Any) -> list[Tree]:
    """All the trees of a file, of text, of one object or of a list of these.

    An object is a `Tree`, a dict of its `parents`, `lengths` and `labels`, or a tree of Biopython
    or DendroPy.
    """
    if not is_one_tree(source):
        return [tree for each in source for tree in read_trees(each)]
    if isinstance(source, str | os.PathLike):
        text = os.fspath(source)
        is_text = isinstance(source, str) and (text.rstrip().endswith(";") or "\n" in text)
        is_text = is_text or (text.startswith("(") and not os.path.exists(text))
        return warned(_native.read_trees(text, is_text))
    if isinstance(source, Tree | Topology):
        return [source if isinstance(source, Tree) else source.tree]
    if isinstance(source, Mapping):
        if not {"parents", "labels"} <= source.keys() <= {"parents", "lengths", "labels"}:
            raise ValueError("a tree as a dict has parents, labels and, if they are known, lengths")
        arrays = {"lengths": [math.nan] * len(source["parents"]), **source}
        return [Tree(**{name: np.asarray(own).tolist() for name, own in arrays.items()})]
    if hasattr(source, "seed_node"):
        return [
            _from_nodes(
                source.seed_node,
                lambda node: node.child_nodes(),
                lambda node: (node.edge.length, node.taxon.label if node.taxon else node.label),
            )
        ]
    return [
        _from_nodes(
            source.root, lambda clade: clade.clades, lambda clade: (clade.branch_length, clade.name)
        )
    ]


def _tree_key(source: Any) -> Any:
    if isinstance(source, str | os.PathLike):
        return source
    return "\n".join(tree.newick for tree in read_trees(source))


def _dates_key(source: Any) -> dict[str, Any]:
    if isinstance(source, str | os.PathLike):
        return _file_key(source)
    if isinstance(source, Mapping) and source.keys() <= _DATE_KEYS:
        return dict(source)
    table = io.StringIO()
    rows = csv.writer(table, delimiter="\t")
    rows.writerow(["name", "date"])
    for name, date in source.items():
        is_span = isinstance(date, tuple | list)
        rows.writerow([name, "[{} TO {}]".format(*date) if is_span else date])
    return {"text": table.getvalue()}


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a job cannot hold a {type(value).__name__}")


def job_text(keys: Mapping[str, Any]) -> str:
    """JSON, without the keys that are None. `dates` stands for `clock.dates`."""
    job = {name: value for name, value in keys.items() if value is not None}
    if "dates" in job:
        job["clock"] = {**job.get("clock", {}), "dates": job.pop("dates")}
    conversions = [
        (None, "alignment", _alignment_key),
        (None, "tree", _tree_key),
        ("clock", "dates", _dates_key),
        ("search", "constraint", _tree_key),
    ]
    for outer, name, convert in conversions:
        if outer is None and name in job:
            job[name] = convert(job[name])
        elif outer and isinstance(job.get(outer), Mapping) and name in job[outer]:
            job[outer] = {**job[outer], name: convert(job[outer][name])}
    return json.dumps(job, default=_plain, allow_nan=False)
