load("//tools/bazel:rules.bzl", "felsen_tests")

felsen_tests(data = ["//data"], deps = [
    "//src/analyses",
    "//test/support:problems",
])
