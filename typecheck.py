"""Run strict mypy on the source, seen as it installs: four folders under the name `inquiro`."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent

with tempfile.TemporaryDirectory() as view:
    for folder in ("agent", "backends", "base", "tools"):
        # Copies rather than links, which need special rights on Windows.
        shutil.copytree(ROOT / folder, Path(view, "inquiro", folder))
    command = [sys.executable, "-m", "mypy", "-p", *(sys.argv[1:] or ["inquiro"])]
    status = subprocess.call(command, cwd=ROOT, env={**os.environ, "MYPYPATH": view})
sys.exit(status)
