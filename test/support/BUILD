load("//tools/bazel:rules.bzl", "felsen_library")

package(default_visibility = ["//test:__subpackages__"])

felsen_library(
    name = "tensors",
    testonly = True,
    srcs = ["tensors.cc"],
    hdrs = ["tensors.h"],
    deps = [
        "//src/ad",
        "@system_gtest",
    ],
)

felsen_library(
    name = "problems",
    testonly = True,
    srcs = ["problems.cc"],
    hdrs = ["problems.h"],
    deps = [
        ":tensors",
        "//:felsen",
    ],
)
