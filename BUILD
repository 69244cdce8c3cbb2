load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "felsen",
    visibility = ["//visibility:public"],
    deps = [
        "//include:umbrella",
        "//src/ad",
        "//src/c",
        "//src/incremental",
        "//src/inference",
        "//src/io",
        "//src/likelihood",
        "//src/models",
    ],
)

exports_files(["README.md"])
