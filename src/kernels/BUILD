load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "kernels",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    copts = ["-O3"],
    visibility = [
        "//src/likelihood:__pkg__",
        "//src/models:__pkg__",
        "//test:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//src/support",
        "@system_highway",
    ],
)
