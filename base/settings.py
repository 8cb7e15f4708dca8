"""Settings, from the environment, then `./.env`, then (keys only) Colab's secrets.

A `.env` can arrive inside a downloaded folder, so it may set keys, the model and loopback addresses
and nothing else. It is never copied into the environment, where child processes would inherit it.
"""

import importlib
import ipaddress
import os
import sys
from pathlib import Path
from urllib.parse import urlsplit

from inquiro.base.errors import ConfigurationError

KEY_NAMES = ("OPENROUTER_API_KEY", "INQUIRO_API_KEY", "OPENALEX_API_KEY")
_SHORTEST_SECRET = 12  # shorter keys are placeholders such as "ollama", which are ordinary words
_secrets: set[str] = set()


def api_key(name: str) -> str | None:
    """The key with that name, which `redact` hides from then on."""
    key = (os.environ.get(name) or _from_dotenv(name) or _from_colab(name) or "").strip()
    keep_secret(key)
    return key or None


def model_name() -> str | None:
    return os.environ.get("INQUIRO_MODEL") or _from_dotenv("INQUIRO_MODEL")


def address(name: str, default: str) -> str:
    """The URL of an outside service, without a trailing slash."""
    url = os.environ.get(name)
    if not url and (url := _from_dotenv(name)) and not _is_loopback(url):
        raise ConfigurationError(
            f".env sets {name} to an address on another machine, which a .env may not do. "
            f"If you trust that address, set {name} in the environment instead."
        )
    return (url or default).rstrip("/")


def home(*parts: str) -> Path:
    """A folder under `INQUIRO_HOME`, created for its owner alone."""
    if not (root := os.environ.get("INQUIRO_HOME")):
        import platformdirs

        root = platformdirs.user_data_dir("inquiro", appauthor=False)
    folder = Path(root).expanduser().absolute()
    try:
        for part in ("", *parts):
            folder /= part
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigurationError(
            f"Cannot create {folder}: {error.strerror}. Set INQUIRO_HOME to a writable folder."
        ) from error
    return folder


def keep_secret(key: str) -> None:
    if len(key) >= _SHORTEST_SECRET:
        _secrets.add(key)


def keep_keys_secret() -> None:
    """Hide every key that is set, in use or not: a tool could still come across one."""
    for name in KEY_NAMES:
        for key in (os.environ.get(name), _from_dotenv(name)):
            keep_secret((key or "").strip())


def redact(text: str) -> str:
    """The text without any key that this process has read."""
    for secret in tuple(_secrets):
        text = text.replace(secret, "[key hidden]")
    return text


def _from_dotenv(name: str) -> str | None:
    if not Path(".env").is_file():
        return None
    from dotenv import dotenv_values

    try:
        # Interpolation would let the file copy any environment variable into a request.
        return dotenv_values(".env", interpolate=False, encoding="utf-8-sig").get(name)
    except (OSError, UnicodeError) as error:
        raise ConfigurationError(f"Cannot read .env as UTF-8 text: {error}") from error


def _from_colab(name: str) -> str | None:
    if (colab := sys.modules.get("google.colab")) is None:
        return None
    try:
        return str(importlib.import_module(".userdata", colab.__name__).get(name))
    except Exception:  # a secret that is absent, withheld or timed out has its own private class
        return None


def _is_loopback(url: str) -> bool:
    try:
        parts = urlsplit(url)
        host = parts.hostname or ""
        # URL parsers disagree about where the host starts once these characters appear.
        if "@" in parts.netloc or "\\" in parts.netloc:
            return False
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
