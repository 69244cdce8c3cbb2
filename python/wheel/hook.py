"""Has Bazel build the module and the command, for the Python that is installing them."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BazelHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # pip's copy of a repository is temporary, so only the cache is left behind.
        self.work = tempfile.TemporaryDirectory()
        work = Path(self.work.name)
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "felsen", "bazel")
        subprocess.run([Path(self.root, "tools", "setup.sh"), "build", "wheel"], check=True)
        subprocess.run(
            ["bazel", "--batch", f"--output_base={work / 'output'}", "build"]
            + [f"--disk_cache={cache}", "--symlink_prefix=/", "--noshow_progress"]
            + ["//python:felsen/_native.so", "//tools:felsen"],
            cwd=self.root,
            env={**os.environ, "FELSEN_PYTHON": sys.executable},
            check=True,
        )
        (built,) = work.glob("output/execroot/*/bazel-out/*-opt/bin")
        module = shutil.copyfile(built / "python/felsen/_native.so", work / "_native.so")
        command = shutil.copyfile(built / "tools/felsen", work / "felsen")
        command.chmod(0o755)
        build_data["force_include"][str(module)] = "felsen/_native.so"
        build_data["shared_scripts"][str(command)] = "felsen"
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.work.cleanup()
