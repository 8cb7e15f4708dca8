"""arXiv ids, DOIs and OpenAlex ids, in the ways that people write them."""

import re
from urllib.parse import unquote

_ARXIV = re.compile(
    r"(?P<marked>(?:\S*arxiv\.org/(?:abs|pdf|html)/|\S*10\.48550/arxiv\.|\barxiv:? ?))?"
    r"(?(marked)|(?<![\w./]))"
    r"(?:(?P<new>\d{4}\.\d{4,5})|(?P<archive>[a-z-]{2,8})(?:\.[a-z-]{2,8})?/(?P<old>\d{7}))"
    r"(?P<version>v\d{1,3})?(?:\.pdf)?(?!\w|\.\d)/?",
    re.IGNORECASE,
)
_SURELY_AN_ID = re.compile(r"\d\d(0[1-9]|1[0-2])\.\d{5}")
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"?#|,]+")
_OPENALEX = re.compile(r"(?:https?://openalex\.org/|openalex:)?(W\d{4,12})")


def arxiv_ids(text: str) -> list[str]:
    """The ids in a text, with any version. Among words, 1215.6701 is more likely a wavelength."""
    alone = not re.search(r"\w", re.sub(r"\b(and|or|AND|OR)\b|\bid:", "", _ARXIV.sub("", text)))
    ids = (
        ((found["new"] or f"{found['archive']}/{found['old']}") + (found["version"] or "")).lower()
        for found in _ARXIV.finditer(text)
        if alone or found["marked"] or found["old"] or _SURELY_AN_ID.fullmatch(found["new"])
    )
    return list(dict.fromkeys(ids))


def unversioned(arxiv_id: str) -> str:
    return re.sub(r"v\d+$", "", arxiv_id)


def dois(text: str) -> list[str]:
    """The DOIs in a text, in lower case, less those that arXiv gives its own papers."""
    found = (_trimmed(doi).lower() for doi in _DOI.findall(unquote(text)))
    return list(dict.fromkeys(doi for doi in found if not doi.startswith("10.48550/")))


def openalex_id(text: str) -> str:
    found = _OPENALEX.fullmatch(text.strip())
    return found[1] if found else ""


def _trimmed(doi: str) -> str:
    """Without the sentence's punctuation. A DOI may hold brackets of its own, in pairs."""
    doi = doi.rstrip(".;:'>]")
    return doi[:-1].rstrip(".") if doi.endswith(")") and doi.count(")") > doi.count("(") else doi
