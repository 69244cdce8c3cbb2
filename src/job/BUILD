load("//tools/bazel:rules.bzl", "felsen_library")

genrule(
    name = "schema_text",
    srcs = ["//docs:job.schema.json"],
    outs = ["schema_text.inc"],
    cmd = """(echo 'R"json('; cat $<; echo ')json"') >$@""",
)

felsen_library(
    name = "job",
    srcs = glob(["*.cc"]) + ["schema_text.inc"],
    hdrs = glob(["*.h"]),
    visibility = [
        "//:__pkg__",
        "//test:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//include:job",
        "//src/io",
        "//src/phylo",
        "//src/report",
        "//src/support",
        "@system_json",
    ],
)
