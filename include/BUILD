# The public headers, by layer, so that each package of src/ sees only its own and those below.

load("@rules_cc//cc:defs.bzl", "cc_library")

_LAYERS = {
    "support": "error processes version",
    "ad": "ad",
    "phylo": "alignment tree",
    "io": "interval io",
    "inference": "inference",
    "models": "catalog model parameters partitions priors process rates",
    "likelihood": "incremental likelihood pruning",
    "analyses": "ancestors branch_support compare date fit posterior progress sample search simulate simulate_partitions",
    "report": "report",
    "job": "job",
    "c": "c",
}

[cc_library(
    name = layer,
    hdrs = ["felsen/%s.h" % name for name in names.split(" ")] + glob(["felsen/%s/*.h" % layer]),
    strip_include_prefix = "/include",
    visibility = ["//src/%s:__pkg__" % layer],
) for layer, names in _LAYERS.items()]

cc_library(
    name = "umbrella",
    hdrs = [
        "felsen/analyses.h",
        "felsen/felsen.h",
    ],
    strip_include_prefix = "/include",
    visibility = ["//:__pkg__"],
)
