load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "models",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = [
        "//:__pkg__",
        "//src/analyses:__pkg__",
        "//src/likelihood:__pkg__",
        "//test:__subpackages__",
    ],
    deps = [
        "//include:models",
        "//src/ad",
        "//src/io",
        "//src/kernels",
        "//src/phylo",
        "//src/support",
        "@system_boost",
    ],
)
