# The public headers, by layer, so that each package of src/ sees only its own and those below.

load("@rules_cc//cc:defs.bzl", "cc_library")

_LAYERS = {
    "ad": glob(["felsen/ad/*.h"]) + ["felsen/ad.h"],
    "support": [
        "felsen/error.h",
        "felsen/version.h",
    ],
    "phylo": [
        "felsen/alignment.h",
        "felsen/tree.h",
    ],
    "io": ["felsen/io.h"],
    "inference": ["felsen/inference.h"],
    "models": [
        "felsen/model.h",
        "felsen/parameters.h",
        "felsen/rates.h",
    ],
    "likelihood": [
        "felsen/likelihood.h",
        "felsen/pruning.h",
        "felsen/simulate.h",
    ],
    "incremental": ["felsen/incremental.h"],
    "c": ["felsen/c.h"],
}

[cc_library(
    name = layer,
    hdrs = headers,
    strip_include_prefix = "/include",
    visibility = ["//src/%s:__pkg__" % layer],
) for layer, headers in _LAYERS.items()]

cc_library(
    name = "umbrella",
    hdrs = ["felsen/felsen.h"],
    strip_include_prefix = "/include",
    visibility = ["//:__pkg__"],
)
