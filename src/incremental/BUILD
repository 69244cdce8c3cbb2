load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "incremental",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = [
        "//:__pkg__",
        "//src/c:__pkg__",
    ],
    deps = [
        "//include:incremental",
        "//src/kernels",
        "//src/likelihood",
        "//src/models",
        "//src/phylo",
        "//src/support",
    ],
)
