load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "report",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//src/job:__pkg__"],
    deps = [
        "//src/phylo",
        "//src/support",
    ],
)
