load("//tools/bazel:rules.bzl", "felsen_binary", "felsen_library")

felsen_library(
    name = "command",
    srcs = glob(["command/*.cc"]),
    hdrs = glob(["command/*.h"]),
    deps = [
        "//:felsen",
        "//src/job",
        "//src/kernels",
        "//src/support",
        "@system_cli11",
    ],
)

felsen_binary(
    name = "felsen",
    srcs = ["felsen.cc"],
    visibility = ["//visibility:public"],
    deps = [":command"],
)

# It is left out of //..., so that nothing else needs MPI installed.
felsen_binary(
    name = "felsen-mpi",
    srcs = ["felsen_mpi.cc"],
    tags = ["manual"],
    visibility = ["//visibility:public"],
    deps = [
        ":command",
        "@system_mpi",
    ],
)

felsen_binary(
    name = "time_gradient",
    srcs = ["time_gradient.cc"],
    deps = ["//:felsen"],
)

# Only this links the peers. It is left out of //..., so that nothing else needs them installed.
felsen_binary(
    name = "benchmark",
    srcs = glob([
        "bench/*.cc",
        "bench/*.h",
    ]),
    tags = ["manual"],
    deps = [
        "//:felsen",
        "//src/io",
        "//src/job",
        "//src/kernels",
        "//src/likelihood",
        "//src/phylo",
        "//src/analyses",
        "@system_beagle",
        "@system_cli11",
        "@system_eigen",
        "@system_highway",
        "@system_libpll",
    ],
)
