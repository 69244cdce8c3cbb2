load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "posterior",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//src/job:__pkg__",
        "//test:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//src/ad",
        "//src/inference",
        "//src/likelihood",
        "//src/models",
        "//src/phylo",
        "//src/support",
        "@system_boost",
        "@system_eigen",
    ],
)
