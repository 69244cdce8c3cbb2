workspace(name = "felsen")

load("//tools/bazel:dependencies.bzl", "felsen_dependencies")

felsen_dependencies()
