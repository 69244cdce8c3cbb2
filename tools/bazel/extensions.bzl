"""The system's libraries, for MODULE.bazel."""

load(":dependencies.bzl", "system_libraries", "system_library")

def _system_impl(_ctx):
    for name, library in system_libraries().items():
        system_library(name = name, **library)

system = module_extension(implementation = _system_impl)
