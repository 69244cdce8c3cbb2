load("//tools/bazel:archive.bzl", "static_archive")
load("//tools/bazel:rules.bzl", "felsen_binary")

static_archive(
    name = "static",
    out = "libfelsen.a",
    library = "//:felsen",
)

felsen_binary(
    name = "libfelsen.so",
    linkopts = [
        "-Wl,-soname,libfelsen.so.1.1",
        "-Wl,--version-script,$(location exports.lds)",
    ],
    linkshared = True,
    visibility = ["//test:__subpackages__"],
    deps = [
        "exports.lds",
        "//:felsen",
    ],
)
