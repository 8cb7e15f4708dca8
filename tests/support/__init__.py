"""Loopback servers and other things that tests share."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
NODE_MODULES = ROOT / "tests" / "node_modules"

needs_node = pytest.mark.skipif(not NODE_MODULES.is_dir(), reason="run: npm install --prefix tests")
