# The public headers, by layer, so that each package of src/ sees only its own and those below.

load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//src:__subpackages__"])

cc_library(
    name = "ad",
    hdrs = glob(["felsen/ad/*.h"]) + ["felsen/ad.h"],
    strip_include_prefix = "/include",
)
