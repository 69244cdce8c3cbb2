load("//tools/bazel:rules.bzl", "felsen_library")

felsen_library(
    name = "io",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//:__pkg__",
        "//src/c:__pkg__",
        "//src/job:__pkg__",
        "//src/models:__pkg__",
        "//src/report:__pkg__",
        "//test:__subpackages__",
        "//tools:__pkg__",
    ],
    deps = [
        "//include:io",
        "//src/phylo",
        "//src/support",
        "@system_boost_regex",
        "@system_json",
        "@system_libarchive",
        "@system_zlib",
    ],
)
