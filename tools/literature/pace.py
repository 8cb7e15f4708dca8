"""arXiv's rule: one request at a time, three seconds apart, across all threads and processes."""

import hashlib
import json
import math
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from inquiro.base import settings
from inquiro.base.errors import ConfigurationError, ToolError
from inquiro.tools.http import Download, download, seconds_left

FORMAT = 1
THROTTLED = (406, 429, 503)
LONGEST_WAIT = 10  # seconds beyond the usual pace; after that, another source is quicker
LONGEST_COOLDOWN = 900


def paced_download(url: str, accept: str, seconds: float, deadline: float | None) -> Download:
    """GET from arXiv, or a mirror of it, in turn. Raises a `ToolError` while it is throttling."""
    import filelock

    server = hashlib.sha256(urlsplit(url).netloc.encode()).hexdigest()[:16]
    path = settings.home("cache", "pace") / f"{server}.{FORMAT}.json"
    try:
        with filelock.FileLock(path.with_suffix(".lock"), timeout=seconds_left(40, deadline)):
            refusals = _wait(path, deadline)
            _note(path, refusals)  # in case this process is killed during the request
            cooldown = 0.0
            try:
                reply = download(
                    "arXiv",
                    url,
                    seconds=seconds,
                    deadline=deadline,
                    headers={"Accept": accept},
                    follow_redirects=True,
                )
                refusals = refusals + 1 if reply.status in THROTTLED else 0
                cooldown = _cooldown(reply.headers, refusals)
            finally:
                _note(path, refusals, cooldown)
    except filelock.Timeout:
        raise ToolError("Too many requests are waiting for their turn at arXiv.") from None
    if refusals:
        raise ToolError(f"arXiv is throttling requests (HTTP {reply.status}).")
    return reply


def _interval() -> float:
    with suppress(ValueError):
        if 0 <= (seconds := float(os.environ.get("INQUIRO_ARXIV_INTERVAL") or 3)) < math.inf:
            return seconds
    raise ConfigurationError("INQUIRO_ARXIV_INTERVAL must be a number of seconds, 0 or more.")


def _wait(path: Path, deadline: float | None) -> int:
    """Sleep until a request is allowed. Returns how many were refused in a row."""
    interval = _interval()
    try:
        last, refusals, cooldown = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return 0
    wait = max(interval, cooldown) - max(0, time.time() - last)  # the clock can be set back
    if wait > interval + seconds_left(LONGEST_WAIT, deadline):
        raise ToolError(f"arXiv is throttling requests, so it is left alone for {wait:.0f} s more.")
    time.sleep(max(0, wait))
    return int(refusals)


def _note(path: Path, refusals: int, cooldown: float = 0) -> None:
    path.write_text(json.dumps([time.time(), refusals, cooldown]), encoding="ascii")


def _cooldown(headers: Mapping[str, str], refusals: int) -> float:
    """One refusal is often a blip, but a run of them can last for hours."""
    if not refusals:
        return 0
    asked = headers.get("retry-after", "")
    backoff = _interval() * 4.0 ** min(refusals - 1, 10)
    return min(max(backoff, float(asked) if asked.isdecimal() else 0), LONGEST_COOLDOWN)
