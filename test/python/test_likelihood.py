"""`Likelihood`, against plain pruning and finite differences."""

import contextlib
import io
import multiprocessing
import pickle
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dendropy
import numpy as np
import plain
import pytest
from Bio import Align, AlignIO, Phylo, SeqIO
from numpy.testing import assert_allclose

import felsen

DATED = {"alignment": "data/dated.fasta", "tree": "data/dated.nwk", "dates": "data/dates.csv"}
CLOCK = {"clock": {"clock_rate": 0.003}, "model": "K80{4}"}


def moved(parameters, direction, step):
    return {name: own + step * direction[name] for name, own in parameters.items()}


def flat(named):
    return np.concatenate([np.ravel(own) for own in named.values()])


def test_values_are_those_of_plain_pruning():
    likelihood = plain.likelihood()
    wanted = plain.gtr_by_site(np, likelihood.tree, likelihood.parameters)
    assert_allclose(likelihood.site_log_likelihoods(), wanted, rtol=1e-11)
    assert_allclose(likelihood.value(), wanted.sum(), rtol=1e-11)


@pytest.mark.parametrize("make", [plain.likelihood, lambda: felsen.Likelihood(**DATED, **CLOCK)])
def test_derivatives_are_those_of_differences(make):
    likelihood = make()
    at = likelihood.parameters
    random = np.random.default_rng(1)
    direction = {name: own * random.uniform(-0.1, 0.1, own.shape) for name, own in at.items()}
    ahead, behind = (likelihood.value_and_gradient(moved(at, direction, h)) for h in (1e-5, -1e-5))
    assert_allclose(
        flat(likelihood.gradient(at)) @ flat(direction), (ahead[0] - behind[0]) / 2e-5, 1e-6
    )
    product = flat(likelihood.hvp(at, direction))
    assert_allclose(product, (flat(ahead[1]) - flat(behind[1])) / 2e-5, 1e-5, 1e-6)
    labels, matrix = likelihood.hessian()
    assert_allclose(matrix @ flat(direction), product, 1e-8, 1e-9)
    assert len(labels) == len(product)


def test_a_batch_has_the_results_of_each_tree():
    likelihood = plain.likelihood(threads=2)
    rates = np.random.default_rng(1).uniform(1, 3, (3, 6))
    trees = [likelihood.topology(plain.TREES[0]), *plain.TREES[1:]]
    values, gradient = likelihood.value_and_gradient({"rates": rates}, trees)
    products = likelihood.hvp({"rates": rates}, {"rates": rates}, trees)
    for i, text in enumerate(plain.TREES):
        own = plain.likelihood(text)
        at = {**own.parameters, "rates": rates[i]}
        assert_allclose(values[i], plain.gtr(np, own.tree)(at), rtol=1e-11)
        assert_allclose(gradient["branch_lengths"][i], own.gradient(at)["branch_lengths"])
        assert_allclose(products["rates"][i], own.hvp(at, {"rates": rates[i]})["rates"], atol=1e-12)
    assert likelihood.hessian(tree=trees).matrix.shape == (3, 17, 17)
    assert likelihood.site_log_likelihoods(tree=trees[:1]).shape == (1, 14)


def test_every_form_of_the_inputs_gives_one_value(tmp_path):
    fasta = "".join(f">{name}\n{row}\n" for name, row in plain.SEQUENCES.items())
    (tmp_path / "a.fasta").write_text(fasta)
    (tmp_path / "a.nwk").write_text(plain.TREES[0])
    names, characters = list(plain.SEQUENCES), np.array([*map(list, plain.SEQUENCES.values())])
    wanted = plain.likelihood().value()
    for alignment in [
        fasta,
        tmp_path / "a.fasta",
        {"path": tmp_path / "a.fasta", "type": "dna"},
        (names, characters),
        list(plain.SEQUENCES.items()),
        io.StringIO(fasta),
        (names, characters.astype("S1")),
        AlignIO.read(io.StringIO(fasta), "fasta"),
        Align.read(io.StringIO(fasta), "fasta"),
        SeqIO.parse(io.StringIO(fasta), "fasta"),
        SeqIO.to_dict(SeqIO.parse(io.StringIO(fasta), "fasta")),
        dendropy.DnaCharacterMatrix.get(data=fasta, schema="fasta"),
    ]:
        assert felsen.Likelihood(alignment, plain.TREES[0], plain.MODEL).value() == wanted
    arrays = {
        "parents": np.array([5, 5, 6, 6, 7, 7, 7]),
        "lengths": [0.1, 0.2, 0.3, 0.15, 0.25, 0.05, 0.1],
        "labels": names,
    }
    for tree in [
        tmp_path / "a.nwk",
        arrays,
        Phylo.read(tmp_path / "a.nwk", "newick"),
        dendropy.Tree.get(data=plain.TREES[0], schema="newick"),
    ]:
        assert_allclose(plain.likelihood(tree).value(), wanted, rtol=1e-14)
        assert_allclose(plain.likelihood(plain.TREES[1]).value(tree=tree), wanted, rtol=1e-14)
        with pytest.warns(match="unlike yours") if tree is arrays else contextlib.nullcontext():
            evaluated = felsen.evaluate(plain.SEQUENCES, tree, plain.MODEL)
        assert_allclose(evaluated.log_likelihood, wanted, rtol=1e-14)
    assert plain.likelihood(arrays).parameters["branch_lengths"].tolist() == arrays["lengths"]

    numbers = felsen.Likelihood(np.array([[0, 1, -1], [0, 3, 2]]), "(0:0.1,1:0.2);", "JC")
    assert numbers() == felsen.Likelihood({"a": "AC?", "b": "ATG"}, "(a:0.1,b:0.2);", "JC")()


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda own: own.value({"rates": [1, 2]}), r"rates must have the shape \(6,\)"),
        (lambda own: own.value({"kapa": 2}), "no parameter 'kapa'"),
        (lambda own: own.value({"rates": -np.ones(6)}), r"rates\[0\]"),
        (lambda own: own.value(tree="((a:1,b:1):1,x:1);"), "x"),
        (lambda own: own.value(tree=["(a:1,b:1,c:1,d:1,e:1);", "(a,b,c,d,e);"]), "branch_lengths"),
        (lambda own: own.incremental().set_length(99, 1), "99"),
        (lambda own: own.value(np.ones(7)), "dict"),
        (lambda own: own.value(tree=3), "no tree"),
        (lambda own: felsen.Likelihood({"a": None}, "(a,b);", "JC"), "sequence a"),
        (lambda own: felsen.Likelihood(np.eye(2, dtype=int), "(0:1,1:1);", "LG"), "dna|DNA"),
        (lambda own: felsen.search(plain.SEQUENCES, boostrap=2), "bootstrap"),
        (lambda own: plain.likelihood(parameters={"rates": np.nan}), "parameters"),
        (lambda own: own.patterns(1), "partition"),
        (lambda own: plain.likelihood("((a,b);"), "line 1|:1"),
        (lambda own: plain.likelihood(thread=2), "threads"),
        (lambda own: felsen.Likelihood("nowhere.fasta", plain.TREES[0], "JC"), "nowhere.fasta"),
    ],
)
def test_bad_input_is_a_value_error_with_its_place(call, message):
    with pytest.raises(ValueError, match=message):
        call(plain.likelihood())


def test_marks_and_underscores_survive_other_readers():
    text = "(((a_1:0.1,b:0.2)#1:0.1,c:0.1):0.1,(d:0.1,e:0.3)$1:0.2,f#1:0.1);"
    codons = felsen.simulate(re.sub("[#$]1", "", text), "GY94{0.3,2}+FQ", 20, seed=1)
    keys = {"model": {"substitution": "GY94", "selection": "branch", "omega": [0.2, 3]}}
    likelihood = felsen.Likelihood(codons, text, **keys)
    assert likelihood.tree.marks.sum() == 5
    for tree in [
        text,
        dendropy.Tree.get(data=text, schema="newick"),
        Phylo.read(io.StringIO(text), "newick"),
    ]:
        assert likelihood(tree=tree) == likelihood()
        assert_allclose(felsen.Likelihood(codons, tree, **keys)(), likelihood(), rtol=1e-14)


def test_a_topology_of_another_likelihood_is_made_anew():
    other = plain.likelihood(plain.TREES[2])
    assert_allclose(plain.likelihood().value(tree=other.topology()), other(), rtol=1e-14)


def test_python_may_exit_while_a_daemon_thread_computes():
    code = f"""import sys, threading, time
sys.path = {sys.path}
import plain
own = plain.likelihood()
threading.Thread(target=lambda: [own.gradient() for _ in range(10**8)], daemon=True).start()
time.sleep(0.1)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_warning_points_at_the_caller():
    with pytest.warns(felsen.FelsenWarning, match="'e'") as heard:
        felsen.Likelihood(plain.SEQUENCES, "((a:1,b:1):1,c:1,d:1);", "JC")
    assert [own.filename for own in heard] == [__file__]


def test_threads_and_processes_share_a_likelihood():
    likelihood = plain.likelihood(felsen.read_trees(plain.TREES)[1])
    points = [{"rates": np.arange(1, 7) + i} for i in range(8)]
    wanted = [likelihood(point) for point in points]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(likelihood.value, points)) == wanted
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        assert pool.map(likelihood.value, points) == wanted


def test_a_pickle_finds_its_files_and_notices_a_change(tmp_path, monkeypatch):
    shutil.copy("data/dna.fasta", tmp_path)
    tree = Path("data/tree.nwk").read_text()
    monkeypatch.chdir(tmp_path)
    likelihood = felsen.Likelihood("dna.fasta", tree, "JC")
    saved = pickle.dumps(likelihood)
    monkeypatch.chdir("/")
    assert pickle.loads(saved)() == likelihood()
    changed = tmp_path / "dna.fasta"
    changed.write_text(changed.read_text().replace("A", "C", 1))
    with pytest.raises(ValueError, match="changed"):
        pickle.loads(saved).value()


def test_the_incremental_likelihood_follows_a_fresh_one():
    likelihood = plain.likelihood(parameters={"rates": np.arange(1, 7)})
    state = likelihood.incremental()
    assert_allclose(state.derivatives(0)[1], likelihood.gradient()["branch_lengths"][0])
    state.set_length(0, 0.4)
    state.swap_subtrees(0, 3)
    state.set_parameter("rates[1]", 5)
    assert state.can_regraft(1, 6)
    (score,) = state.regraft_scores(1, [6])
    state.regraft(1, 6)
    assert_allclose([score, state.log_likelihood()], likelihood(state.parameters, state.tree))
    state.reject()
    assert_allclose(state.log_likelihood(), likelihood())
    assert state.parent(state.children(state.root)[0]) == state.root
