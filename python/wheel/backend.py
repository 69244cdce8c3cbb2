"""The build backend: hatchling's wheel, with the shared libraries that it needs copied in."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import hatchling.build

build_sdist = hatchling.build.build_sdist


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as work:
        plain = Path(work, hatchling.build.build_wheel(work, config_settings))
        whole = Path(work, "whole")
        repair = [sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", str(whole)]
        subprocess.run([*repair, str(plain)], check=True)
        (wheel,) = whole.iterdir()
        shutil.copy(wheel, wheel_directory)
        return wheel.name
