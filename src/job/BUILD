load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "job",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//test:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//src/io",
        "//src/likelihood",
        "//src/phylo",
        "//src/posterior",
        "//src/report",
        "//src/support",
        "@system_json",
    ],
)
