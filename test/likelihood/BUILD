load("//tools/bazel:rules.bzl", "felsen_tests")

felsen_tests(deps = [
    "//test/support:problems",
    "@system_boost",
    "@system_eigen",
])
