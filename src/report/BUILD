load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "report",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = [
        "//:__pkg__",
        "//src/job:__pkg__",
    ],
    deps = [
        "//include:report",
        "//src/analyses",
        "//src/io",
        "//src/phylo",
        "//src/support",
        "@system_json",
    ],
)
