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
        "//test:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//:felsen",
        "//src/io",
        "//src/phylo",
        "//src/support",
        "@system_json",
    ],
)
