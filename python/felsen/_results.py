"""What the analyses return."""

import html
import json
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]

# The columns of the draws that are no parameters, by their names in ArviZ.
_STATISTICS = {
    "posterior": "lp",
    "likelihood": "likelihood",
    "prior": "prior",
    "divergent": "diverging",
    "log_ratio": "log_ratio",
}


def _with_arrays(value: Any) -> Any:
    """Lists of numbers become arrays, in which a missing one is NaN."""
    if isinstance(value, dict):
        return {name: _with_arrays(own) for name, own in value.items()}
    if not isinstance(value, list) or not value:
        return value
    items = [_with_arrays(own) for own in value]
    kinds = {type(own) for own in items}
    if kinds <= {int, float, type(None)} or kinds == {bool}:
        return np.array([math.nan if own is None else own for own in items])
    if kinds == {np.ndarray} and len({own.shape for own in items}) == 1:
        return np.array(items)
    return items


def _preformatted(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>"


class Result:
    """One result of the command. Its keys are attributes, and its lists of numbers are arrays.

    `json` has it as the command prints it, and `page` as HTML, which a notebook shows.
    """

    def __init__(self, text: str, page: str, labels: list[str], table: Reals, lines: str) -> None:
        self.json: dict[str, Any] = json.loads(text)
        self.page = page
        self._columns = {label: table[:, :, i] for i, label in enumerate(labels)}
        self._lines = lines
        vars(self).update(_with_arrays(self.json))

    def __getattr__(self, name: str) -> Any:
        keys = vars(self).get("json", {})
        raise AttributeError(keys.get("error") or f"no {name!r} among {', '.join(keys)}")

    @property
    def posterior(self) -> dict[str, Reals]:
        """A sample's draws as ArviZ has them: by name, as `[chain, draw]` or with the entries."""
        arrays: dict[str, Reals] = {}
        for label, column in self._columns.items():
            name, _, entry = label.removesuffix("]").rpartition("[")
            if name and label.endswith("]"):
                if name not in arrays:  # Fixed entries have no column.
                    arrays[name] = np.tile(self.parameters[name], (*column.shape, 1))
                arrays[name][:, :, int(entry)] = column
            elif label not in _STATISTICS:
                arrays[label] = column
        return arrays

    @property
    def sample_stats(self) -> dict[str, NDArray[Any]]:
        """Likewise `lp`, `likelihood`, `prior`, and `diverging` or, for ADVI, `log_ratio`."""
        return {
            name: self._columns[label].astype(bool if label == "divergent" else float)
            for label, name in _STATISTICS.items()
            if label in self._columns
        }

    def to_arviz(self) -> Any:
        """Those two as ArviZ's `InferenceData`."""
        import arviz

        if not self._columns:
            raise ValueError("only a sample has draws")
        return arviz.from_dict(posterior=self.posterior, sample_stats=self.sample_stats)

    def __repr__(self) -> str:
        return self._lines.rstrip() or f"<Result with {', '.join(self.json)}>"

    def _repr_html_(self) -> str:
        if not self.page:
            return _preformatted(repr(self))
        # A frame keeps the page's style out of the notebook.
        style = "width: 100%; height: 640px; border: 0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.page)}"></iframe>'


class Results(list[Result]):
    """One for each tree or model. Attributes are gathered from all; a failure has NaN or None."""

    _lines = ""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not any(hasattr(own, name) for own in self):
            raise AttributeError(f"the results have no {name!r}")
        return _with_arrays([getattr(own, name, None) for own in self])

    def __repr__(self) -> str:
        outcomes = (own.json.get("error", own.json.get("log_likelihood", "")) for own in self)
        return self._lines.rstrip() or "\n".join(f"{i} {own}" for i, own in enumerate(outcomes))

    def _repr_html_(self) -> str:
        return _preformatted(repr(self))


class Sequences(dict[str, str]):
    """A simulated alignment, by name. It serves wherever one is taken."""

    def __init__(self, fasta: str) -> None:
        records = (record.split("\n", 1) for record in f"\n{fasta}".split("\n>")[1:])
        super().__init__((name, rest.replace("\n", "")) for name, rest in records)

    @property
    def fasta(self) -> str:
        """As text."""
        return "".join(f">{name}\n{sequence}\n" for name, sequence in self.items())

    def _repr_html_(self) -> str:
        rows = [f"{name:<20} {sequence[:80]}" for name, sequence in list(self.items())[:20]]
        return _preformatted("\n".join([f"The start of {len(self)} sequences", *rows]))
