load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "analyses",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = [
        "//:__pkg__",
        "//src/report:__pkg__",
        "//test:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//include:analyses",
        "//src/ad",
        "//src/inference",
        "//src/kernels",
        "//src/likelihood",
        "//src/models",
        "//src/phylo",
        "//src/support",
        "@system_boost",
        "@system_eigen",
        "@system_json",
    ],
)
