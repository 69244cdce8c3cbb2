load("//tools/bazel:rules.bzl", "felsen_tests")

felsen_tests(deps = [
    "//src/posterior",
    "//test/support:problems",
])
