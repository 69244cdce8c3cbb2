load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "ad",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    copts = [
        "-O3",
        "-fopenmp-simd",
    ],
    visibility = [
        "//:__pkg__",
        "//src/analyses:__pkg__",
        "//src/inference:__pkg__",
        "//src/likelihood:__pkg__",
        "//src/models:__pkg__",
        "//test:__subpackages__",
    ],
    deps = [
        "//include:ad",
        "//src/support",
        "@system_boost",
        "@system_eigen",
        "@system_fmt",
    ],
)
