load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "kernels",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    # Unaligned, the inner loops' speed moves by several percent with unrelated changes.
    copts = [
        "-O3",
        "-falign-functions=64",
        "-falign-loops=32",
    ],
    visibility = [
        "//src/analyses:__pkg__",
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
