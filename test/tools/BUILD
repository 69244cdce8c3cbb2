sh_test(
    name = "command_test",
    srcs = ["command_test.sh"],
    data = [
        "//data",
        "//tools:felsen",
    ],
)

# It is left out of //..., so that nothing else needs MPI installed.
sh_test(
    name = "mpi_test",
    srcs = ["mpi_test.py"],
    data = [
        "//data",
        "//tools:felsen",
        "//tools:felsen-mpi",
    ],
    tags = [
        "exclusive",
        "local",
        "manual",
    ],
)
