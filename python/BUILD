load("//tools/bazel:rules.bzl", "felsen_binary")

felsen_binary(
    name = "felsen/_native.so",
    srcs = glob([
        "native/*.cc",
        "native/*.h",
    ]),
    linkopts = ["-Wl,--version-script,$(location native/exports.lds)"],
    linkshared = True,
    deps = [
        "native/exports.lds",
        "//:felsen",
        "@system_python//:nanobind",
        "@system_python//:xla_ffi",
    ],
)

filegroup(
    name = "package",
    srcs = glob(["felsen/*.py"]) + ["felsen/_native.so"],
    visibility = ["//test/python:__pkg__"],
)
