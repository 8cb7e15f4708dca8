"""Answers from outside services, kept on disk for a while. Losing one costs only a request."""

import hashlib
import json
import os
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from inquiro.base import settings

FORMAT = 1
HOURS = 12  # arXiv's listings change once a day
MAX_ENTRIES = 1000
MAX_BYTES = 100 * 2**20


def get(key: str) -> Any:
    """What was put under a key, or None. A key starts with the service's address."""
    path = _folder() / _name(key)
    with suppress(OSError, ValueError):
        if abs(time.time() - path.stat().st_mtime) < HOURS * 3600:
            return json.loads(path.read_bytes())
    return None


def put(entries: Mapping[str, object]) -> None:
    folder = _folder()
    with suppress(OSError):
        for key, value in entries.items():
            draft = folder / uuid.uuid4().hex
            draft.write_text(json.dumps(value), encoding="ascii")
            draft.replace(folder / _name(key))  # so that no other process reads half of it
    with suppress(OSError):
        _prune(folder)


def _folder() -> Path:
    return settings.home("cache", "literature")


def _name(key: str) -> str:
    return f"{hashlib.sha256(key.encode()).hexdigest()}.{FORMAT}.json"


def _prune(folder: Path) -> None:
    with os.scandir(folder) as found:
        entries = [(entry.stat().st_mtime, entry.stat().st_size, entry.path) for entry in found]
    total, oldest = 0, time.time() - HOURS * 3600
    for count, (written, size, name) in enumerate(sorted(entries, reverse=True), 1):
        total += size
        if count > MAX_ENTRIES or total > MAX_BYTES or written < oldest:
            Path(name).unlink(missing_ok=True)
