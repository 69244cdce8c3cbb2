load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "inference",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//:__pkg__",
        "//src/analyses:__pkg__",
    ],
    deps = [
        "//include:inference",
        "//src/ad",
        "//src/support",
        "@system_boost",
        "@system_eigen",
        "@system_lbfgspp",
    ],
)
