load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "c",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//:__pkg__"],
    deps = [
        "//include:c",
        "//src/io",
        "//src/likelihood",
        "//src/support",
    ],
)
