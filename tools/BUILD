load("//tools/bazel:rules.bzl", "felsen_binary")

felsen_binary(
    name = "felsen",
    srcs = glob(["command/*"]),
    visibility = ["//visibility:public"],
    deps = [
        "//src/job",
        "@system_cli11",
    ],
)

# Only this links the peers. It is left out of //..., so that nothing else needs them installed.
felsen_binary(
    name = "benchmark",
    srcs = glob(["bench/*"]),
    tags = ["manual"],
    deps = [
        "//:felsen",
        "//src/job",
        "//src/kernels",
        "//src/likelihood",
        "//src/models",
        "//src/phylo",
        "//src/posterior",
        "@system_beagle",
        "@system_cli11",
        "@system_eigen",
        "@system_highway",
        "@system_libpll",
    ],
)
