"""Which URLs may be fetched: only whole ones that the user or an outside source gave.

A URL that the model builds could carry the user's data to whoever wrote an instruction into a page.
"""

import re
from collections.abc import Iterator

from inquiro.tools.context import Context

_URL = re.compile(r"https?://[^\s<>\"`\\“”]+", re.IGNORECASE)
# People leave out the scheme. Without "www." or a path, data.zip is more likely a file.
_BARE = re.compile(r"(?<![^\s(<\"'])(?=www\.|[a-z0-9.-]+\.[a-z]{2,}/)[^\s<>\"`\\“”]+")
_CLOSING = ".,;:!?')]}*’»。，？"


def is_given(url: str, context: Context) -> bool:
    return any(url == found for given in _given(context) for found in _spellings(given))


def holds_a_new_url(text: str, context: Context) -> bool:
    return not all(
        any(is_given(url, context) for url in _endings(found)) for found in _URL.findall(text)
    )


def _urls(text: str) -> Iterator[str]:
    for found in _URL.findall(text.replace("](", "] (")):  # [URL](URL) is two
        yield from _endings(found)


def _given(context: Context) -> Iterator[str]:
    for words in context.user_words:
        yield from _urls(words)
        for bare in _BARE.findall(words):
            yield from _urls(f"https://{bare} http://{bare}")
    for output in context.outputs:
        if output.outside:
            yield from _urls(output.text)
        for source in output.sources:
            yield source.url
            yield from _urls(source.passage)


def _endings(url: str) -> Iterator[str]:
    """Punctuation at the end may belong to the sentence or to the URL, as in /wiki/Io_(moon)."""
    shortest = len(url.rstrip(_CLOSING))
    return (url[:end] for end in range(shortest, min(len(url), shortest + 3) + 1))


def _spellings(url: str) -> tuple[str, ...]:
    """The forms that make the very same request."""
    sent = url.partition("#")[0]
    site = re.fullmatch(r"(\w+://[^/?]+)/?", sent)
    return (url, sent, site[1], f"{site[1]}/") if site else (url, sent)
