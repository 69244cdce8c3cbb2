#!/usr/bin/env python3
"""The shared library from Python: gradients against differences, and a failure's message."""

import ctypes as c
import unittest

felsen = c.CDLL("tools/install/libfelsen.so")
felsen.felsen_tree_branch_count.restype = c.c_size_t
felsen.felsen_tree_lengths.restype = c.POINTER(c.c_double)
felsen.felsen_likelihood_parameter_count.restype = c.c_size_t
felsen.felsen_likelihood_parameters.restype = c.POINTER(c.c_double)
felsen.felsen_likelihood_parameter_label.restype = c.c_char_p


def call(function, *arguments):
    error = c.create_string_buffer(512)
    if function(*arguments, error) != 0:
        raise ValueError(error.value.decode(errors="replace"))


def array(numbers):
    return (c.c_double * len(numbers))(*numbers)


class CtypesTest(unittest.TestCase):
    def setUp(self):
        self.tree = c.c_void_p()
        self.likelihood = c.c_void_p()
        call(felsen.felsen_tree_read, b"data/tree.nwk", c.byref(self.tree))
        self.addCleanup(felsen.felsen_tree_free, self.tree)
        call(
            felsen.felsen_likelihood_read,
            b"data/dna.fasta",
            self.tree,
            b"HKY{4}+FU{.3/.2/.22/.28}+G4{0.5}",
            1,
            c.byref(self.likelihood),
        )
        self.addCleanup(felsen.felsen_likelihood_free, self.likelihood)
        self.branches = felsen.felsen_tree_branch_count(self.tree)
        count = felsen.felsen_likelihood_parameter_count(self.likelihood)
        self.start = (
            felsen.felsen_tree_lengths(self.tree)[: self.branches]
            + felsen.felsen_likelihood_parameters(self.likelihood)[:count]
        )

    def evaluate(self, x):
        parts = x[: self.branches], x[self.branches :]
        value = c.c_double()
        slopes = [array(part) for part in parts]
        call(
            felsen.felsen_evaluate,
            self.likelihood,
            self.tree,
            *map(array, parts),
            c.byref(value),
            *slopes,
        )
        return value.value, [*slopes[0], *slopes[1]]

    def test_the_gradient_equals_differences(self):
        _, gradient = self.evaluate(self.start)
        self.assertEqual(len(gradient), 19)
        for i, slope in enumerate(gradient):
            up, down = list(self.start), list(self.start)
            up[i] += 1e-6
            down[i] -= 1e-6
            change = self.evaluate(up)[0] - self.evaluate(down)[0]
            self.assertAlmostEqual(slope, change / 2e-6, delta=1e-4)

    def test_a_failure_names_the_entry(self):
        label = felsen.felsen_likelihood_parameter_label(self.likelihood, c.c_size_t(5))
        self.assertEqual(label, b"shape")
        with self.assertRaisesRegex(ValueError, "shape must be above 0"):
            self.evaluate([*self.start[:-1], -1])


if __name__ == "__main__":
    unittest.main()
