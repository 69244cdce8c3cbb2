"""The system's libraries, for MODULE.bazel."""

load(":dependencies.bzl", "system_libraries", "system_library")
load(":python.bzl", "system_python")

def _system_impl(_ctx):
    system_python(name = "system_python")
    for name, library in system_libraries().items():
        system_library(name = name, **library)

system = module_extension(implementation = _system_impl)
