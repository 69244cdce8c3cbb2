"""The Python that the module is built for, with the headers of its nanobind and jaxlib.

It is FELSEN_PYTHON, or else the environment that `tools/setup.sh test` makes.
"""

_PLACES = """
import importlib.util, sysconfig
print(sysconfig.get_path("include"))
for name in "nanobind", "jaxlib":
    print(importlib.util.find_spec(name).submodule_search_locations[0])
"""

_BUILD = """
load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "nanobind",
    srcs = ["nanobind/src/nb_combined.cpp"],
    copts = ["-std=c++17", "-fvisibility=hidden", "-fno-strict-aliasing", "-w"],
    includes = ["include", "nanobind/include", "nanobind/ext/robin_map/include"],
    linkstatic = True,
    textual_hdrs = glob(["include/**/*.h", "nanobind/**/*.h", "nanobind/src/*.cpp"]),
)

cc_library(name = "xla_ffi", hdrs = glob(["jaxlib/xla/ffi/api/*.h"]), includes = ["jaxlib"])

exports_files(["python"])
"""

def _system_python_impl(ctx):
    environ = ctx.os.environ
    cache = environ.get("XDG_CACHE_HOME") or environ.get("HOME", "") + "/.cache"
    python = environ.get("FELSEN_PYTHON") or cache + "/felsen/python/bin/python"
    found = ctx.execute([python, "-c", _PLACES])
    if found.return_code:
        fail("%s is missing, or lacks nanobind or jaxlib. Run tools/setup.sh test." % python)
    headers, nanobind, jaxlib = found.stdout.splitlines()
    ctx.symlink(headers, "include")
    ctx.symlink(nanobind, "nanobind")
    ctx.symlink(jaxlib + "/include", "jaxlib")
    ctx.file("python", '#!/bin/sh\nexec "%s" "$@"\n' % python)
    ctx.file("BUILD", _BUILD)

system_python = repository_rule(
    implementation = _system_python_impl,
    environ = ["FELSEN_PYTHON", "HOME", "XDG_CACHE_HOME"],
    local = True,
)
