# The manual's code is built and run.

load("//tools/bazel:rules.bzl", "felsen_binary", "felsen_test")

exports_files([
    "job.schema.json",
    "python.md",
])

genrule(
    name = "snippets",
    srcs = ["//:README.md"] + glob(["*.md"]),
    outs = ["snippets_test.cc"],
    cmd = "awk -f $(location snippets.awk) $(SRCS) >$@",
    tools = ["snippets.awk"],
)

felsen_test(
    name = "snippets_test",
    data = ["//data"],
    deps = ["//:felsen"],
)

[felsen_test(
    name = name,
    srcs = ["examples/%s.cc" % name],
    data = ["//data"],
    deps = ["//:felsen"],
) for name in [
    "fit_and_date",
    "own_likelihood",
    "sequencing_error",
]]

felsen_binary(
    name = "metropolis",
    srcs = ["examples/metropolis.cc"],
    deps = ["//:felsen"],
)
