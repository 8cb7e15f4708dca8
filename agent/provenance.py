"""What a record says about where it came from: versions, file hashes, and a seal."""

import hashlib
import hmac
import json
import os
import platform
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from inquiro.agent.events import FileStamp, Started
from inquiro.base import settings
from inquiro.base.errors import ConfigurationError
from inquiro.tools.attachments import Attachment

_PACKAGES = "inquiro openai pydantic numpy scipy duckdb pint xarray astropy torch transformers"


def stamp(file: Attachment, hashed: bool) -> FileStamp:
    if not file.path:
        return FileStamp(file.name, file.label)
    try:
        status = file.path.stat()
        version = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        digest = _sha256(file.path, version) if hashed else ""
    except OSError as error:
        raise ConfigurationError(f"Cannot read {file.path}: {error.strerror}.") from error
    return FileStamp(file.name, file.label, str(file.path), digest)


@lru_cache(maxsize=10_000)
def _sha256(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def versions() -> dict[str, str]:
    from importlib import metadata

    found = {"python": platform.python_version()}
    for package in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def sealed(started: Started) -> Started:
    """Sign the event with a key that stays on this machine.

    The event names files to read and, from the CLI, code to load. Those names are followed only
    when the seal shows that this user gave them, and not whoever sent or edited the record.
    """
    text = json.dumps(vars(started) | {"seal": ""}, default=vars, sort_keys=True)
    return replace(started, seal=hmac.new(_key(), text.encode(), "sha256").hexdigest())


def is_own(started: Started) -> bool:
    return sealed(started).seal == started.seal


def _key() -> bytes:
    path = settings.home() / "seal.key"
    if not path.exists():
        from filelock import FileLock

        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(0o600)
                draft.write_bytes(os.urandom(32))
                draft.replace(path)
    return path.read_bytes()
