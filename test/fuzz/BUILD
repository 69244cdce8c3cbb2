load("//tools/bazel:rules.bzl", "felsen_binary", "felsen_library", "felsen_tests")

felsen_library(
    name = "targets",
    testonly = True,
    srcs = ["targets.cc"],
    hdrs = ["targets.h"],
    deps = [
        "//src/job",
        "//src/models",
    ],
)

# It needs --config=fuzz.
felsen_binary(
    name = "fuzzer",
    testonly = True,
    srcs = ["fuzzer.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":targets"],
)

felsen_tests(deps = [":targets"])
