load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "c_test",
    size = "small",
    srcs = ["c_test.c"],
    copts = [
        "-std=c99",
        "-pedantic",
        "-Wall",
        "-Wextra",
    ],
    data = ["//data"],
    linkstatic = True,
    deps = ["//:felsen"],
)

sh_test(
    name = "ctypes_test",
    size = "small",
    srcs = ["ctypes_test.py"],
    data = [
        "//data",
        "//tools/install:libfelsen.so",
    ],
    # Python cannot load a library that was built with a sanitizer.
    tags = ["unsanitized"],
)
