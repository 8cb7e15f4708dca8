"""Every test gets its own home, no keys, and no way to a real service."""

import ipaddress
import os
import socket

import pytest

from tests.support import SHARED

pytest_plugins = ["tests.support.cli", "tests.support.model"]

os.environ["HF_HUB_OFFLINE"] = "1"
SERVICES = "ARXIV ARXIV_FULLTEXT OPENALEX GEOCODING FORECAST ARCHIVE"


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not SHARED.is_dir():
        pytest.skip("../shared is absent")
    for marker in item.iter_markers("model"):
        from huggingface_hub import try_to_load_from_cache

        if not isinstance(try_to_load_from_cache(marker.args[0], "tokenizer.json"), str):
            pytest.skip(f"{marker.args[0]} is not downloaded; see docs/contributing.md")


def is_loopback(host):
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith("INQUIRO_") or name.upper().endswith(("_API_KEY", "_PROXY")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("INQUIRO_HOME", str(tmp_path / "inquiro-home"))
    monkeypatch.setenv("INQUIRO_ARXIV_INTERVAL", "0")
    monkeypatch.chdir(tmp_path)
    lookup, connect = socket.getaddrinfo, socket.socket.connect

    def guarded_lookup(host, *args, **kwargs):
        if host and not is_loopback(host):
            pytest.fail(f"a test looked up {host}")
        return lookup(host, *args, **kwargs)

    def guarded_connect(self, address):
        if isinstance(address, tuple) and not is_loopback(address[0]):
            pytest.fail(f"a test connected to {address}")
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", guarded_lookup)
    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    # Child processes escape those guards, so each service's address is a port that refuses.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for service in SERVICES.split():
            url = f"http://127.0.0.1:{closed.getsockname()[1]}"
            monkeypatch.setenv(f"INQUIRO_{service}_URL", url)
        yield
