"""The commands as functions, against the truth of simulated data, and the manual's examples."""

import _thread
import csv
import datetime
import pickle
import re
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import felsen

DNA = {"alignment": "data/dna.fasta", "tree": "data/tree.nwk"}


def test_search_and_fit_find_what_was_simulated(tmp_path):
    sequences = felsen.simulate("data/tree.nwk", "K80{5}", 3000, seed=1)
    fitted = felsen.fit(sequences, "data/tree.nwk", "K80", prefix=tmp_path / "a", ancestors=True)
    assert abs(fitted.parameters["kappa"] - 5) < 3 * fitted.standard_errors["kappa"]
    assert (tmp_path / "a.html").read_text() == fitted.page
    assert (tmp_path / "a.ancestors.fasta").read_text().startswith(">NODE_0000000")
    found = felsen.search(sequences.fasta, model="K80", seed=1, bootstrap=5, outgroup="elm")
    assert_allclose(found.log_likelihood, fitted.log_likelihood, atol=1e-3)
    assert np.nanmin(found.support["bootstrap"]) > 0
    assert "srcdoc=" in found._repr_html_() and "K80" in repr(found)
    assert pickle.loads(pickle.dumps(found)).tree == found.tree


def test_many_trees_and_models_give_a_list_that_gathers_attributes():
    models = felsen.compare(**DNA, models=["JC", "K80"])
    assert models[1].tests[0]["p_value"] < 1e-10
    assert models.bic.argmin() == 1
    trees = [*felsen.read_trees("data/trees.nwk"), "(alder:1,oak:1);"]
    with pytest.warns(felsen.FelsenWarning, match="oak"):
        each = felsen.evaluate("data/dna.fasta", trees, "JC")
    wanted = felsen.Likelihood(**DNA, model="JC").value(tree=trees[:-1])
    assert_allclose(each.log_likelihood, [*wanted, np.nan])
    assert each.error[:-1] == [None] * len(wanted)


def test_dates_may_be_a_dict():
    with open("data/dates.csv") as table:
        dates = {
            row["name"]: datetime.date.fromisoformat(row["date"]) for row in csv.DictReader(table)
        }
    given = {"tree": "data/dated.nwk", "seed": 1}
    dated = felsen.date("data/dated.fasta", dates, **given)
    assert dated.json == felsen.date("data/dated.fasta", "data/dates.csv", **given).json
    dates.update(alder=None, birch=(2006.5, 2007.25))
    with pytest.warns(felsen.FelsenWarning, match="alder"):
        dated = felsen.date("data/dated.fasta", dates, **given)
    low, high = dated.intervals["root_date"]
    assert low < 1999.3 < high
    assert 2006.5 < dated.tip_dates["birch"] < 2007.25 and abs(dated.tip_dates["alder"] - 2012) < 3


@pytest.mark.filterwarnings("ignore::felsen.FelsenWarning")
def test_draws_are_by_chain_draw_and_entry():
    sampled = felsen.sample(**DNA, model="GTR", chains=2, warmup=60, draws=40, seed=1)
    assert sampled.posterior["rates"].shape == (2, 40, 6)
    assert sampled.sample_stats["diverging"].sum() == sampled.divergences
    for name in ("rates", "branch_lengths"):
        assert_allclose(sampled.posterior[name].mean((0, 1)), sampled.parameters[name])


def test_ctrl_c_ends_an_analysis_that_would_run_for_days():
    # The timer's thread can run only if the GIL is released.
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        felsen.sample(**DNA, model="GTR+G4", warmup=10**6, draws=1)


def test_ctrl_c_ends_a_batch_of_hessians():
    likelihood = felsen.Likelihood("data/gene.fasta", "data/gene.nwk", "GY94+M8")
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        likelihood.hessian(tree=[likelihood.topology()] * 10_000)


@pytest.mark.filterwarnings("ignore::felsen.FelsenWarning")
@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manual_s_examples_run_and_give_their_numbers(page):
    blocks = re.findall(r"^```python\n(.*?)^```", Path(page).read_text(), re.M | re.S)
    code = "".join(block for block in blocks if not re.search("jax|torch", block))
    code, claims = re.subn(r"^(.*\S) +# is (\S+)$", r"assert abs(\1 - \2) < 1e-3", code, flags=re.M)
    assert claims > 0
    exec(code, {})
