"""Phylogenetic trees by their likelihood, and its exact derivatives.

`felsen.jax` and `felsen.torch` are imported when they are first used. docs/python.md is the manual.
"""

import importlib
from typing import TYPE_CHECKING

from felsen._analyses import compare, date, evaluate, fit, sample, search, simulate
from felsen._inputs import read_trees
from felsen._likelihood import Hessian, Likelihood, Patterns
from felsen._native import Incremental, Topology, Tree, version
from felsen._results import Result, Results, Sequences
from felsen._warnings import FelsenWarning

__version__ = version
__all__ = [
    "FelsenWarning",
    "Hessian",
    "Incremental",
    "Likelihood",
    "Patterns",
    "Result",
    "Results",
    "Sequences",
    "Topology",
    "Tree",
    "compare",
    "date",
    "evaluate",
    "fit",
    "read_trees",
    "sample",
    "search",
    "simulate",
]

if TYPE_CHECKING:
    from felsen import jax as jax
    from felsen import torch as torch
else:

    def __getattr__(name: str) -> object:
        if name in ("jax", "torch"):
            return importlib.import_module(f"felsen.{name}")
        raise AttributeError(f"module 'felsen' has no attribute {name!r}")
