"""The SDK client, with urllib3 beneath it in place of the default transport.

The default times each read, so keep-alives can hold a request open for ever, and it scans its whole
connection pool for each request, which costs more than everything else in a run put together.
"""

import time
from collections.abc import Iterator
from urllib.request import getproxies, proxy_bypass

import httpx2
import openai
import urllib3

_CONNECT_SECONDS = 10
_IDLE_CONNECTIONS = 256


class Client(openai.OpenAI):
    """Never retries, and tells a server nothing of the machine or the user's OPENAI_* variables."""

    def __init__(self, base_url: str, api_key: str, transport: httpx2.BaseTransport) -> None:
        http = httpx2.Client(transport=transport)
        http.headers.clear()
        super().__init__(base_url=base_url, api_key=api_key, max_retries=0, http_client=http)

    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        return {"Content-Type": "application/json", "User-Agent": "Inquiro"}


class Transport(httpx2.BaseTransport):
    """A request's timeout covers the whole exchange; `silence` bounds each wait within it."""

    def __init__(self, base_url: str, silence: float) -> None:
        url = urllib3.util.parse_url(base_url)
        tls = httpx2.create_ssl_context() if url.scheme == "https" else None
        proxy = getproxies().get(url.scheme or "")
        self._silence = silence
        if (
            proxy
            and url.host not in ("localhost", "127.0.0.1")
            and not proxy_bypass(url.host or "")
        ):
            login = urllib3.make_headers(proxy_basic_auth=urllib3.util.parse_url(proxy).auth)
            self._pools: urllib3.PoolManager = urllib3.ProxyManager(
                proxy, proxy_headers=login, maxsize=_IDLE_CONNECTIONS, ssl_context=tls
            )
        else:
            self._pools = urllib3.PoolManager(maxsize=_IDLE_CONNECTIONS, ssl_context=tls)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        seconds = request.extensions["timeout"]["read"]
        deadline = time.monotonic() + seconds
        try:
            response = self._pools.urlopen(
                request.method,
                str(request.url),
                body=request.read(),
                headers={name.decode(): value.decode() for name, value in request.headers.raw},
                timeout=urllib3.Timeout(seconds, _CONNECT_SECONDS, self._silence),
                retries=False,
                redirect=False,
                preload_content=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise httpx2.ConnectError(str(error.__cause__ or error)) from error
        body = _Body(response, deadline, self._silence)
        return httpx2.Response(response.status, headers=list(response.headers.items()), stream=body)

    def close(self) -> None:
        self._pools.clear()


class _Body(httpx2.SyncByteStream):
    def __init__(self, response: urllib3.BaseHTTPResponse, deadline: float, silence: float) -> None:
        self._response, self._deadline, self._silence = response, deadline, silence

    def __iter__(self) -> Iterator[bytes]:
        socket = getattr(self._response.connection, "sock", None)
        try:
            while (left := self._deadline - time.monotonic()) > 0:
                if socket and left < self._silence and self._response.connection:
                    socket.settimeout(left)
                if not (piece := self._response.read1(2**16, decode_content=False)):
                    return
                yield piece
        except urllib3.exceptions.HTTPError as error:
            raise httpx2.ReadError(str(error.args[0])) from error
        raise httpx2.ReadTimeout("the deadline passed")

    def close(self) -> None:
        self._response.close()  # a connection whose body was read to its end is back in the pool
        self._response.release_conn()
