"""The C++ rules, with the project's compiler flags."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

_FLAGS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wno-missing-field-initializers",
    "-fno-semantic-interposition",
    # The shared library exports only what the public headers mark.
    "-fvisibility=hidden",
    "-fvisibility-inlines-hidden",
]

# Tests spend their time in the library, so their own code is compiled quickly.
_TEST_FLAGS = ["-O0", "-U_FORTIFY_SOURCE"]

def felsen_library(name, copts = [], testonly = False, **attributes):
    # Primitives register themselves from static objects, which the linker must keep.
    cc_library(
        name = name,
        copts = _FLAGS + (_TEST_FLAGS if testonly else []) + copts,
        testonly = testonly,
        alwayslink = True,
        linkstatic = True,
        **attributes
    )

def felsen_binary(name, **attributes):
    cc_binary(name = name, copts = _FLAGS, **attributes)

def felsen_tests(deps, **attributes):
    """A test for each file of the package that ends in _test.cc."""
    for source in native.glob(["*_test.cc"]):
        felsen_test(name = source[:-len(".cc")], deps = deps, **attributes)

def felsen_test(name, deps, srcs = None, size = "medium", **attributes):
    cc_test(
        name = name,
        srcs = srcs or [name + ".cc"],
        copts = _FLAGS + _TEST_FLAGS,
        deps = deps + ["@system_gtest"],
        size = size,
        linkstatic = True,
        **attributes
    )
