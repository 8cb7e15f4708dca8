"""One bounded GET for every tool that talks to an outside service."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from inquiro.base.errors import ToolError

if TYPE_CHECKING:
    import ssl

USER_AGENT = "Inquiro/0.1 (a scientific research agent)"
MAX_DOWNLOAD = 50 * 2**20


@dataclass(frozen=True)
class Download:
    service: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise ToolError(
                f"{self.service} answered with something other than JSON (HTTP {self.status})."
            ) from None


def download(
    service: str,
    url: str,
    *,
    seconds: float = 20,
    deadline: float | None = None,
    direct: bool = False,
    **options: Any,
) -> Download:
    """GET a URL within a time and a size limit. Any status is returned; `options` are httpx2's.

    Args:
        deadline: A `Context.deadline`, which can only shorten `seconds`.
        direct: Ignore proxy settings, so that the connection goes to the URL's own address.
    """
    import httpx2

    seconds = seconds_left(seconds, deadline)
    end, body = time.monotonic() + seconds, bytearray()
    try:
        # A client for each request leaves no socket open, and carries no cookie to the next.
        with (
            httpx2.Client(
                headers={"User-Agent": USER_AGENT}, verify=_tls(), trust_env=not direct
            ) as client,
            client.stream("GET", url, timeout=seconds, **options) as response,
        ):
            for piece in response.iter_bytes():
                body += piece
                if len(body) > MAX_DOWNLOAD:
                    raise ToolError(f"{service} sent more than {MAX_DOWNLOAD >> 20} MB.")
                if time.monotonic() > end:  # httpx2 times each read, not the whole
                    raise httpx2.ReadTimeout("")
            return Download(service, response.status_code, response.headers, bytes(body))
    except httpx2.TimeoutException:
        raise ToolError(f"{service} did not answer within {seconds:.2g} seconds.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ToolError(f"Cannot reach {service}: {str(error).rstrip('.')}.") from None


def seconds_left(most: float, deadline: float | None) -> float:
    """How long one step may wait: half of what remains, so that a fallback still has time."""
    return most if deadline is None else max(0.1, min(most, (deadline - time.monotonic()) / 2))


@cache
def _tls() -> "ssl.SSLContext":
    import httpx2

    return httpx2.create_ssl_context()
