load("//tools/bazel:rules.bzl", "felsen_test")

[felsen_test(
    name = source[:-len(".cc")],
    deps = ["//test/support:tensors"],
) for source in glob(["*_test.cc"])]
