load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "support",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//src:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//include:support",
        "@system_fmt",
        "@system_tbb",
        "@system_utfcpp",
    ],
)
