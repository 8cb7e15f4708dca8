"""Fixtures that stand in for arXiv, OpenAlex and the web. Load them through `pytest_plugins`."""

import socket
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.support.arxiv import environment
from tests.support.ranking import remove_memory_extra
from tests.support.server import Response, serve


@pytest.fixture
def by_keyword(monkeypatch):
    """Rank the same way whether or not the embedding model has been downloaded."""
    remove_memory_extra(monkeypatch)


@pytest.fixture
def serving():
    with ExitStack() as servers:
        yield lambda respond: servers.enter_context(serve(respond))


@pytest.fixture
def arxiv_serving(serving, monkeypatch):
    def start(respond):
        server = serving(respond)
        for name, value in environment(server).items():
            if "ARXIV" in name:
                monkeypatch.setenv(name, value)
        return server

    return start


@pytest.fixture
def openalex_serving(serving, monkeypatch):
    def start(respond):
        server = serving(respond)
        monkeypatch.setenv("INQUIRO_OPENALEX_URL", server.url)
        return server

    return start


@pytest.fixture
def work():
    """Makes a synthetic OpenAlex work."""
    return lambda **changes: {
        "id": "https://openalex.org/W1001",
        "doi": "https://doi.org/10.1000/a",
        "title": "Distant quasars",
        "publication_date": "2024-05-01",
        "authorships": [{"author": {"display_name": "A. Author"}}],
        "primary_location": {"source": {"display_name": "A Journal"}},
        "cited_by_count": 12,
        "is_retracted": False,
        "abstract_inverted_index": {
            "away.": [4],
            "Far": [0],
            "far": [3],
            "quasars": [1],
            "are": [2],
        },
        **changes,
    }


@pytest.fixture
def web(serving, monkeypatch):
    """A web of `.pages` by path and `.names` by host, with every `.dialled` address recorded.

    Whatever address the code asks for, the only socket that is opened leads to a loopback server
    of this test: `.port`, or the OpenAlex that it set up.
    """
    server = serving(lambda seen: web.pages.get(seen.path, Response("No such page", 404)))
    web = SimpleNamespace(pages={}, dialled=[], requests=server.requests, port=server.server_port)
    web.public, web.names, own_ports = "100.128.0.1", {}, set()
    web.allow = lambda server: own_ports.add(server.server_port)

    def resolve(host, *_, **__):
        found = web.names.get(host, [web.public] if host.endswith(".example") else [host])
        if not (found := found() if callable(found) else found):
            raise socket.gaierror("unknown name")
        return [(0, socket.SOCK_STREAM, 0, "", (address, 0)) for address in found]

    def connect(address, timeout=None, **_):
        own = address[1] in own_ports
        web.dialled += [] if own else [address]
        connection = socket.socket()
        connection.settimeout(timeout)
        connection.connect(("127.0.0.1", address[1] if own else web.port))
        return connection

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr(socket, "create_connection", connect)
    return web
