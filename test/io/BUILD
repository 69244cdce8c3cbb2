load("//tools/bazel:rules.bzl", "felsen_tests")

felsen_tests(deps = [
    "//src/io",
    "//test/support:problems",
    "@system_libarchive",
    "@system_zlib",
])
