load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "fused",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//src/likelihood:__pkg__",
        "//src/models:__pkg__",
    ],
    deps = [
        "//src/ad",
        "//src/kernels",
    ],
)
