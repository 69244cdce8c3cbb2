"""The commands, as functions.

Their keywords are the keys of a job (docs/jobs.md), and these flags: `dates`; those of `sampler`
and `search`, such as `chains` and `bootstrap`; and `prefix`, `overwrite`, `resume`, `mcmctree` and
`ancestors`.
"""

import difflib
import os
from typing import Any

from felsen import _native
from felsen._inputs import job_text
from felsen._results import Reals, Result, Results, Sequences
from felsen._warnings import warned

_INNER_KEYS = {
    "sampler": ["method", "chains", "warmup", "draws"],
    "search": ["starts", "bootstrap", "constraint", "outgroup"],
}
_FILE_FLAGS = ["overwrite", "resume", "mcmctree", "ancestors"]
_FLAGS = ["prefix", "dates", *_FILE_FLAGS, *_INNER_KEYS["sampler"], *_INNER_KEYS["search"]]


def _run(command: str, **keys: Any) -> tuple[list[tuple[str, str, list[str], Reals]], str]:
    for name in keys.keys() - _FLAGS:
        if nearest := difflib.get_close_matches(name, _FLAGS, 1, 0.8):
            raise ValueError(f"there is no keyword {name!r}; the nearest is {nearest[0]!r}")
    prefix = os.fspath(keys.pop("prefix", None) or "")
    flags = [bool(keys.pop(name, 0)) for name in _FILE_FLAGS]
    if isinstance(keys.get("outgroup"), str):
        keys["outgroup"] = [keys["outgroup"]]
    if command != "search" and keys.get("outgroup") is not None:
        keys["root"] = {"outgroup": keys.pop("outgroup")}
    for outer, names in _INNER_KEYS.items():
        for name in names:
            if (value := keys.pop(name, None)) is not None:
                keys[outer] = {**(keys.get(outer) or {}), name: value}
    return warned(_native.run(command, job_text(keys), prefix, *flags))


def _results(command: str, **keys: Any) -> Results:
    each, summary = _run(command, **keys)
    results = Results(Result(*own, summary if len(each) == 1 else "") for own in each)
    results._lines = summary
    return results


def _one_or_many(results: Results) -> Result | Results:
    return results[0] if len(results) == 1 else results


def evaluate(
    alignment: Any = None, tree: Any = None, model: Any = None, **keys: Any
) -> Result | Results:
    """The log-likelihood of each tree, and the job's `outputs`. `Likelihood` suits many calls."""
    return _one_or_many(_results("evaluate", alignment=alignment, tree=tree, model=model, **keys))


def fit(
    alignment: Any = None, tree: Any = None, model: Any = None, **keys: Any
) -> Result | Results:
    """Estimates the lengths, the dates and the model on each tree, by their maximum."""
    return _one_or_many(_results("fit", alignment=alignment, tree=tree, model=model, **keys))


def sample(
    alignment: Any = None, tree: Any = None, model: Any = None, **keys: Any
) -> Result | Results:
    """Draws from the posterior on each tree. The result's `posterior` has the draws."""
    return _one_or_many(_results("sample", alignment=alignment, tree=tree, model=model, **keys))


def search(alignment: Any = None, *, model: Any = None, **keys: Any) -> Result:
    """Finds the tree of highest likelihood and, unless one is given, the model."""
    return _results("search", alignment=alignment, model=model, **keys)[0]


def date(alignment: Any = None, dates: Any = None, **keys: Any) -> Result:
    """Roots a tree, which is searched for unless one is given, and dates its nodes."""
    return _results("date", alignment=alignment, dates=dates, **keys)[0]


def compare(alignment: Any = None, tree: Any = None, model: Any = None, **keys: Any) -> Results:
    """Tests several trees under one `model`, or several `models` on one tree."""
    if isinstance(model, list | tuple):
        keys["models"], model = model, None
    return _results("compare", alignment=alignment, tree=tree, model=model, **keys)


def simulate(tree: Any = None, model: Any = None, sites: Any = None, **keys: Any) -> Sequences:
    """Draws an alignment of that many sites from the tree and the model."""
    each, _ = _run("simulate", tree=tree, model=model, sites=sites, **keys)
    return Sequences(each[0][0])
