load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "likelihood",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-fopenmp-simd"],
    visibility = [
        "//:__pkg__",
        "//src/analyses:__pkg__",
        "//src/c:__pkg__",
        "//test:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//include:likelihood",
        "//src/ad",
        "//src/kernels",
        "//src/models",
        "//src/phylo",
        "//src/support",
        "@system_boost",
        "@system_eigen",
    ],
)
