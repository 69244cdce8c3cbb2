"""From Python's objects to the keys of a job.

Biopython's and DendroPy's are known by their attributes, so neither is imported.
"""

import csv
import io
import json
import math
import os
import re
import string
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from felsen import _native
from felsen._native import Topology, Tree
from felsen._warnings import warned

_ALIGNMENT_KEYS = {"path", "text", "sequences", "type", "genetic_code", "states", "ambiguity"}
_DATE_KEYS = {"path", "text", "pattern", "ago"}
# In the order of the library's DataType.
_TYPES = ["dna", "protein", "codon", "binary"]
_STANDARD_STATES = string.digits + string.ascii_uppercase


def _file_key(source: str | os.PathLike[str]) -> dict[str, Any]:
    return {"text" if isinstance(source, str) and "\n" in source else "path": os.fspath(source)}


def _states_of(key: dict[str, Any]) -> Sequence[str]:
    """Numbers are DNA's unless the key says otherwise. It then says so, for the model to check."""
    kind = key.setdefault("type", "standard" if "states" in key else "dna")
    if kind not in _TYPES:
        return _STANDARD_STATES
    return _native.states_of(_TYPES.index(kind), key.get("genetic_code", 1))


def _characters(name: str, sequence: Any, key: dict[str, Any]) -> str:
    sequence = getattr(sequence, "seq", sequence)
    if hasattr(sequence, "symbols_as_string"):
        return str(sequence.symbols_as_string())
    if isinstance(sequence, bytes):
        return sequence.decode()
    if hasattr(sequence, "upper"):
        return str(sequence)
    array = np.asarray(sequence)
    if array.ndim != 1 or array.dtype.kind not in "USOiub":
        raise ValueError(f"the sequence {name} must be characters, or numbers of states")
    if array.dtype.kind in "USO":
        return "".join(array.astype(str))
    states = _states_of(key)
    if array.max(initial=0) >= len(states):
        raise ValueError(
            f"the sequence {name} has {array.max()}, which is no state of {key['type']}"
        )
    return "".join(states[i] if i >= 0 else "?" * len(states[0]) for i in array.tolist())


def _named_sequences(source: Any) -> Iterable[tuple[Any, Any]]:
    if hasattr(source, "taxon_namespace"):
        return ((taxon.label, sequence) for taxon, sequence in source.items())
    if hasattr(source, "columns"):
        rows = source.to_numpy()
        return zip(source.index, rows[:, 0] if rows.shape[1] == 1 else rows, strict=True)
    if hasattr(source, "items"):
        return list(source.items())
    if hasattr(source, "coordinates"):
        return ((record.id, row) for record, row in zip(source.sequences, source, strict=True))
    if isinstance(source, tuple) and len(source) == 2 and isinstance(source[0], list | np.ndarray):
        return zip(*source, strict=True)
    return (
        row if isinstance(row, tuple) and len(row) == 2 else (getattr(row, "id", number), row)
        for number, row in enumerate(source)
    )


def _alignment_key(source: Any) -> dict[str, Any]:
    if isinstance(source, io.TextIOBase):
        return {"text": source.read()}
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
    parents = [above[id(node)] for node in order[:-1]]
    lengths, labels = zip(*map(describe, order), strict=True)
    lengths = tuple(math.nan if length is None else length for length in lengths[:-1])
    names = [label or "" for label in labels]
    # Other readers take PAML's marks for labels. `$1` marks a whole clade.
    marks, of_clade = [0] * len(order), [0] * len(order)
    for node in reversed(range(len(parents))):
        marks[node] = of_clade[node] = of_clade[parents[node]]
        if children(order[node]) and (found := re.fullmatch(r"(.*?)\s*([#$])(\d+)", names[node])):
            names[node], marks[node] = found[1], int(found[3])
            of_clade[node] = marks[node] if found[2] == "$" else of_clade[node]
    return Tree(parents, lengths, names, marks[:-1])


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
        if not isinstance(source, Iterable):
            raise ValueError(f"{source!r} is no tree")
        return [tree for each in source for tree in read_trees(each)]
    if isinstance(source, str | os.PathLike):
        text = os.fspath(source)
        is_text = isinstance(source, str) and (text.rstrip().endswith(";") or "\n" in text)
        is_text = is_text or (text.startswith("(") and not os.path.exists(text))
        return warned(_native.read_trees(text, is_text))
    if isinstance(source, Tree | Topology):
        return [source if isinstance(source, Tree) else source.tree]
    if isinstance(source, Mapping):
        if not {"parents", "labels"} <= source.keys() <= {"parents", "lengths", "labels", "marks"}:
            raise ValueError(
                "a tree as a dict has parents and labels, and may have lengths and marks"
            )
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
    trees = read_trees(source)
    text = "\n".join(tree.newick for tree in trees)
    for given, read in zip(trees, read_trees(text) if trees else [], strict=True):
        if given.labels != read.labels or not np.array_equal(given.parents, read.parents):
            warned((None, ["parameters and results number the nodes as Newick does, unlike yours"]))
            break
    return text


def _dates_key(source: Any) -> dict[str, Any]:
    if isinstance(source, str | os.PathLike):
        return _file_key(source)
    if isinstance(source, Mapping) and source.keys() <= _DATE_KEYS:
        return dict(source)
    if hasattr(source, "columns"):
        return {"text": source.to_csv(sep="\t")}
    table = io.StringIO()
    rows = csv.writer(table, delimiter="\t")
    rows.writerow(["name", "date"])
    for name, date in source.items():
        text = "[{} TO {}]".format(*date) if np.shape(date) == (2,) else str(date)
        rows.writerow([name, "" if text in ("NaT", "<NA>") else text])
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
    if "dates" in job and isinstance(job.get("clock", {}), Mapping):
        job["clock"] = {**job.get("clock", {}), "dates": job["dates"]}
    job.pop("dates", None)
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
    members = []
    for name, value in job.items():
        try:
            members.append(
                f"{json.dumps(name)}: {json.dumps(value, default=_plain, allow_nan=False)}"
            )
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name}: {error}") from None
    return "{" + ", ".join(members) + "}"
