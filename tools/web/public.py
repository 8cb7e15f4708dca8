"""Fetching from public addresses only, so that a page cannot lead into the user's own network."""

import ipaddress
import socket
import time

import httpx2

from inquiro.base.errors import ToolError
from inquiro.tools.http import Download, download, seconds_left

MAX_REDIRECTS = 8
SECONDS = 25
_ACCEPT = "text/html, application/pdf, text/plain;q=0.9, */*;q=0.1"
_GLOBAL_IPV6 = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Global to `ipaddress` in some or all versions of Python, though neither leads to the internet:
# the IETF's protocol assignments, and the address by which an Azure machine reaches its host.
_INTERNAL = (ipaddress.ip_network("192.0.0.0/24"), ipaddress.ip_network("168.63.129.16/32"))


def fetch(address: str, deadline: float | None) -> tuple[str, Download]:
    """The URL at which the redirects end, and what it holds. Every hop is checked."""
    end = time.monotonic() + seconds_left(SECONDS, deadline)
    try:
        url = httpx2.URL(address)
        for _ in range(MAX_REDIRECTS + 1):
            reply = _get(url, max(0.1, end - time.monotonic()))
            if reply.status == 200:
                return str(url), reply
            if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                raise ToolError(f"{url.host} answered with HTTP {reply.status}.")
            url = url.join(reply.headers["location"])
    except (httpx2.InvalidURL, ValueError, OverflowError) as error:
        raise ToolError(f"The URL, or one that it redirects to, is not valid: {error}") from None
    raise ToolError(f"The page redirects more than {MAX_REDIRECTS} times.")


def _get(url: httpx2.URL, seconds: float) -> Download:
    if url.scheme not in ("http", "https") or not url.host or url.userinfo:
        raise ToolError("Only http and https URLs, with no user name or password, can be read.")
    host = url.raw_host.decode("ascii")
    # The request goes to the address that was checked: a second look-up could give another.
    return download(
        url.host,
        str(url.copy_with(host=_public_address(host))),
        seconds=seconds,
        direct=True,
        headers={"Host": url.netloc.decode("ascii"), "Accept": _ACCEPT},
        extensions={"sni_hostname": host},
    )


def _public_address(host: str) -> str:
    try:
        found = [str(row[4][0]) for row in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except OSError:
        raise ToolError(f"Cannot find the server {host}.") from None
    if not found or not all(_is_public(ipaddress.ip_address(address)) for address in found):
        raise ToolError(f"{host} is not at a public address, so it is not fetched.")
    return found[0]


def _is_public(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> bool:
    if address in _NAT64:
        return _is_public(ipaddress.IPv4Address(address.packed[-4:]))
    if address.version == 6:
        return address in _GLOBAL_IPV6 and address.is_global and not address.sixtofour
    internal = any(address in network for network in _INTERNAL)
    return address.is_global and not address.is_multicast and not internal
