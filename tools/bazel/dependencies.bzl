"""Declares what felsen builds with. All of it comes from the system: nothing is downloaded."""

load(":python.bzl", "system_python")

def _require(ctx, path, package):
    if not ctx.path(path).exists:
        fail("%s is missing. Install the package %s, or run tools/setup.sh." % (path, package))

def _system_library_impl(ctx):
    root = ctx.attr.root
    if "{triplet}" in root:
        root = root.format(triplet = ctx.execute(["g++", "-dumpmachine"]).stdout.strip())
    _require(ctx, root + "/" + ctx.attr.header, ctx.attr.package)
    headers = ""
    if root != "/usr/include":
        ctx.symlink(root, "include")
        headers = 'hdrs = glob(["include/**"]), includes = ["include"], '
    ctx.file("BUILD", 'load("@rules_cc//cc:defs.bzl", "cc_library")\n' +
                      'cc_library(name = "%s", %slinkopts = %r, visibility = ["//visibility:public"])' %
                      (ctx.attr.target, headers, ctx.attr.linkopts))

system_library = repository_rule(
    implementation = _system_library_impl,
    local = True,
    attrs = {
        "header": attr.string(mandatory = True),
        "linkopts": attr.string_list(),
        "package": attr.string(mandatory = True),
        "root": attr.string(default = "/usr/include"),
        "target": attr.string(mandatory = True),
    },
)

def _system_rules_impl(ctx):
    _require(ctx, ctx.attr.path, ctx.attr.package)
    copy = ctx.execute(["cp", "-RL", ctx.attr.path + "/.", "."])
    if copy.return_code:
        fail(copy.stderr)
    ctx.file("WORKSPACE", "")

    # Debian's rules_cc imports a helper that Debian's Bazel does not have.
    for path in ctx.attr.without_toolchain_helper:
        text = ctx.read(path).replace(', "use_cpp_toolchain"', "")
        ctx.file(path, text.replace("use_cpp_toolchain()", '["@bazel_tools//tools/cpp:toolchain_type"]'))

_system_rules = repository_rule(
    implementation = _system_rules_impl,
    attrs = {
        "package": attr.string(mandatory = True),
        "path": attr.string(mandatory = True),
        "without_toolchain_helper": attr.string_list(),
    },
)

def _no_coverage_tools_impl(ctx):
    ctx.file("BUILD", "\n".join([
        'filegroup(name = "%s", visibility = ["//visibility:public"])' % name
        for name in ["coverage_report_generator", "lcov_merger"]
    ]))

# Every test names these tools, and Bazel would download them.
_no_coverage_tools = repository_rule(implementation = _no_coverage_tools_impl)

_LIBRARIES = {
    "beagle": dict(package = "libhmsbeagle-dev", root = "/usr/include/libhmsbeagle-1", header = "libhmsbeagle/beagle.h", linkopts = ["-lhmsbeagle"]),
    "boost": dict(package = "libboost-graph-dev", header = "boost/graph/adjacency_list.hpp"),
    "boost_regex": dict(package = "libboost-regex-dev", header = "boost/regex.hpp", linkopts = ["-lboost_regex"]),
    "cli11": dict(package = "libcli11-dev", header = "CLI/CLI.hpp"),
    "eigen": dict(package = "libeigen3-dev", root = "/usr/include/eigen3", header = "Eigen/Core"),
    "fmt": dict(package = "libfmt-dev", header = "fmt/format.h", linkopts = ["-lfmt"]),
    "gtest": dict(package = "libgmock-dev", header = "gmock/gmock.h", linkopts = ["-lgmock", "-lgtest_main", "-lgtest", "-pthread"]),
    "highway": dict(package = "libhwy-dev", header = "hwy/highway.h", linkopts = ["-lhwy"]),
    "json": dict(package = "nlohmann-json3-dev", header = "nlohmann/json.hpp"),
    "lbfgspp": dict(package = "liblbfgspp-dev", header = "LBFGSB.h"),
    "libarchive": dict(package = "libarchive-dev", header = "archive.h", linkopts = ["-larchive"]),
    "libpll": dict(package = "libpll-dev", header = "libpll/pll.h", linkopts = ["-ldl"]),
    "mpi": dict(package = "libopenmpi-dev", root = "/usr/lib/{triplet}/openmpi/include", header = "mpi.h", linkopts = ["-lmpi"]),
    "tbb": dict(package = "libtbb-dev", header = "oneapi/tbb.h", linkopts = ["-ltbb"]),
    "utfcpp": dict(package = "libutfcpp-dev", header = "utf8.h"),
    "valijson": dict(package = "libvalijson-dev", header = "valijson/validator.hpp"),
    "zlib": dict(package = "zlib1g-dev", header = "zlib.h", linkopts = ["-lz"]),
}

def system_libraries():
    """The attributes of `system_library` for each repository's name."""
    return {"system_" + name: dict(library, target = "system_" + name) for name, library in _LIBRARIES.items()}

def _unless_declared(rule, name, **attributes):
    if not native.existing_rule(name):
        rule(name = name, **attributes)

def felsen_dependencies():
    """Declares each repository that the calling workspace has not declared itself."""
    _unless_declared(
        _system_rules,
        "rules_cc",
        package = "bazel-rules-cc",
        path = "/usr/share/bazel/rules/cc",
        without_toolchain_helper = [
            "cc/private/rules_impl/cc_flags_supplier.bzl",
            "cc/private/rules_impl/compiler_flag.bzl",
        ],
    )
    _unless_declared(_system_rules, "rules_java", package = "bazel-rules-java", path = "/usr/share/bazel/rules/java")
    _unless_declared(_system_rules, "bazel_skylib", package = "bazel-skylib", path = "/usr/share/bazel/tools/skylib")
    _unless_declared(_no_coverage_tools, "remote_coverage_tools")
    _unless_declared(system_python, "system_python")
    for name, library in system_libraries().items():
        _unless_declared(system_library, name, **library)
