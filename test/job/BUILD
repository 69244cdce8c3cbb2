load("//tools/bazel:rules.bzl", "felsen_tests")

felsen_tests(
    data = [
        "//data",
        "//docs:job.schema.json",
    ],
    deps = [
        "//src/job",
        "//test/support:problems",
        "@system_valijson",
    ],
)
