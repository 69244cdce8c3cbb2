load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "felsen",
    visibility = ["//visibility:public"],
    deps = [
        "//include:umbrella",
        "//src/ad",
        "//src/analyses",
        "//src/c",
        "//src/inference",
        "//src/io",
        "//src/job",
        "//src/likelihood",
        "//src/models",
        "//src/report",
    ],
)

exports_files([
    "README.md",
    "pyproject.toml",
])
