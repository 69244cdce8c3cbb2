sh_test(
    name = "command_test",
    srcs = ["command_test.sh"],
    data = [
        "//data",
        "//tools:felsen",
    ],
)
