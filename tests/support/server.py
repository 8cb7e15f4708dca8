"""A loopback HTTP server around one function."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    path: str
    query: dict
    headers: object
    body: bytes


@dataclass
class Response:
    """`body` is bytes, text, JSON, or a generator of bytes that may sleep or hang up."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Seen(url.path, dict(parse_qsl(url.query)), self.headers, body)
        self.server.requests.append(seen)
        self.send(self.server.respond(seen))

    do_POST = do_GET

    def send(self, response):
        body, headers = response.body, dict(response.headers)
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"Content-Type": "application/json", **headers}
        if isinstance(body, str):
            body = body.encode()
        whole = isinstance(body, bytes)
        headers |= {"Content-Length": len(body)} if whole else {"Transfer-Encoding": "chunked"}
        self.send_response(response.status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        if whole:
            self.wfile.write(body)
            return
        for piece in filter(None, body):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False


@contextmanager
def serve(respond):
    """Serve `respond(Seen) -> Response`. The server has `.url`, and `.requests` for what it saw."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.respond, server.requests = respond, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
