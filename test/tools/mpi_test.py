#!/usr/bin/env python3
"""felsen-mpi on two and three ranks of this machine, against one process."""

import json
import os
import subprocess
import unittest
from pathlib import Path

SCRATCH = Path(os.environ["TEST_TMPDIR"])
MPIRUN = [
    *("mpirun", "--allow-run-as-root", "--oversubscribe"),
    *("--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"),
    *("--mca", "plm", "isolated", "--mca", "mpi_yield_when_idle", "1"),
]
OUTPUTS = [
    *("gradient", "hessian", "score_products"),
    *("site_log_likelihoods", "site_rates", "ancestral_states"),
]


def run(ranks, *arguments, job):
    command = [*MPIRUN, "-np", str(ranks), "tools/felsen-mpi"] if ranks else ["tools/felsen"]
    return subprocess.run(
        [*command, *arguments, "-"],
        input=json.dumps(job),
        capture_output=True,
        text=True,
        timeout=200,
        check=False,
    )


def example(name, **changes):
    job = json.loads(Path(f"data/{name}.json").read_text())
    alignment = (
        (job, "alignment") if isinstance(job["alignment"], str) else (job["alignment"], "path")
    )
    for holder, key in (alignment, (job, "tree"), (job.get("clock", {}), "dates")):
        if key in holder:
            holder[key] = f"data/{holder[key]}"
    return job | changes


class MpiTest(unittest.TestCase):
    def results(self, ranks, *arguments, job, status=0):
        done = run(ranks, *arguments, job=job)
        self.assertEqual(done.returncode, status, done.stderr)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def assert_close(self, got, want, tolerance, scale=1.0):
        if isinstance(want, dict):
            self.assertEqual(got.keys(), want.keys())
            for key in want:
                self.assert_close(got[key], want[key], tolerance)
        elif isinstance(want, list):
            self.assertEqual(len(got), len(want))
            scale = max([abs(x) for x in want if isinstance(x, float)], default=1.0)
            for a, b in zip(got, want, strict=True):
                self.assert_close(a, b, tolerance, scale)
        elif isinstance(want, float):
            self.assertAlmostEqual(got, want, delta=tolerance * max(abs(want), scale, 1))
        else:
            self.assertEqual(got, want)

    def test_evaluate(self):
        # The first partition has fewer patterns than there are ranks.
        partitions = [
            {"name": "tiny", "sites": "1", "model": "K80{2}"},
            {"name": "rest", "sites": "2-600", "model": "HKY{4}+F+I{0.1}+G4{0.5}"},
        ]
        kappa = {"kappa": {"distribution": "exponential", "rate": 1}}
        for job in (
            example("dna", outputs=OUTPUTS, partitions=partitions),
            example("codon", outputs=["gradient", "site_log_likelihoods"]),
            example("dated", outputs=["gradient", "prior_gradient", "hessian"], priors=kappa),
        ):
            want = self.results(0, "evaluate", job=job)
            for ranks in (2, 3):
                self.assert_close(self.results(ranks, "evaluate", job=job), want, 1e-12)

    def test_a_file_of_trees_keeps_its_order_and_its_errors(self):
        trees = Path("data/trees.nwk").read_text() * 20
        (SCRATCH / "many.nwk").write_text(trees + "(alder:1,oak:1);\n" + trees)
        job = example("dna", tree=str(SCRATCH / "many.nwk"))
        want = self.results(0, "evaluate", job=job, status=2)
        for ranks in (2, 3):
            self.assertEqual(self.results(ranks, "evaluate", job=job, status=2), want)

    def test_a_fault_of_the_job_comes_after_the_results_before_it(self):
        sequences = {"a": "AC", "b": "AG", "c": "GT"}
        trees = "(a:1,b:1,c:1);" * 20 + "(a:1,b:1);"
        job = {"alignment": {"sequences": sequences}, "tree": trees, "model": "JC+ASC"}
        self.assertEqual(len(self.results(2, "evaluate", job=job, status=2)), 20)

    def test_fit(self):
        for job in (example("dna", model="GTR+F+G4"), example("dated")):
            (want,) = self.results(0, "fit", job=job)
            for ranks in (2, 3):
                prefix = SCRATCH / "fit"
                (got,) = self.results(ranks, "fit", "--prefix", prefix, "--overwrite", job=job)
                self.assertTrue(got["converged"])
                self.assertAlmostEqual(got["log_likelihood"], want["log_likelihood"], delta=1e-2)
                self.assert_close(got["parameters"], want["parameters"], 1e-2)
                self.assertEqual(Path(f"{prefix}.nwk").read_text().strip(), got["tree"])

    def test_search_and_compare(self):
        job = {"alignment": "data/dna.fasta", "seed": 1, "search": {"starts": 2, "bootstrap": 5}}
        (want,) = self.results(0, "search", job=job)
        trees = example("dna", model="K80", tree="data/trees.nwk", seed=1)
        tests = [result["au"] for result in self.results(0, "compare", job=trees)]
        for ranks in (2, 3):
            (got,) = self.results(ranks, "search", job=job)
            for key in ("model", "branches", "support", "start_log_likelihoods"):
                self.assert_close(got[key], want[key], 1e-5)
            self.assertAlmostEqual(got["log_likelihood"], want["log_likelihood"], delta=1e-2)
            results = self.results(ranks, "compare", job=trees)
            self.assert_close([result["au"] for result in results], tests, 1e-2)

    def test_sample(self):
        job = example("dna", model="K80", sampler={"chains": 2, "warmup": 150, "draws": 300})
        want = self.results(0, "sample", job=job)[0]["summary"]
        for ranks in (2, 3):
            prefix = SCRATCH / f"sample{ranks}"
            got = self.results(ranks, "sample", "--prefix", prefix, job=job)[0]["summary"]
            for name in ("kappa", "tree_length"):
                a, b = got[name], want[name]
                error = b["sd"] * (1 / a["ess"] + 1 / b["ess"]) ** 0.5
                self.assertAlmostEqual(a["mean"], b["mean"], delta=4 * error)
            self.assertEqual(len(Path(f"{prefix}.2.log").read_text().splitlines()), 301)

    def test_an_error_in_the_share_of_one_rank_ends_all(self):
        # The constant site is in the share of the last rank.
        sequences = {"a": "ACGA", "b": "CGTA", "c": "GTAA"}
        job = {"alignment": {"sequences": sequences}, "tree": "(a:1,b:1,c:1);", "model": "JC+ASC"}
        done = run(3, "evaluate", job=job)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertRegex(done.stderr, "error: .*site 4 is constant")


if __name__ == "__main__":
    unittest.main()
