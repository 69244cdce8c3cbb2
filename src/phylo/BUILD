load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "phylo",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//src/analyses:__pkg__",
        "//src/io:__pkg__",
        "//src/job:__pkg__",
        "//src/likelihood:__pkg__",
        "//src/models:__pkg__",
        "//src/report:__pkg__",
        "//test:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//include:phylo",
        "//src/support",
        "@system_boost",
    ],
)
