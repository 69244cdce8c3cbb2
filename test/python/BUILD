# test_jax.py and test_torch.py need those frameworks, so run.sh runs them, on the installed wheel.
sh_test(
    name = "numpy_test",
    size = "medium",
    srcs = ["@system_python//:python"],
    args = [
        "-m",
        "pytest",
        "-o",
        "pythonpath=python",
        "test/python/test_likelihood.py",
        "test/python/test_analyses.py",
    ],
    data = glob(["*.py"]) + [
        "//:README.md",
        "//:pyproject.toml",
        "//data",
        "//docs:python.md",
        "//python:package",
    ],
    # Python cannot load a library that was built with a sanitizer.
    tags = ["unsanitized"],
)
