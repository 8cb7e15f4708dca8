"""The references as BibTeX, from the sources' metadata alone."""

import re
import unicodedata
from collections import Counter

from inquiro.agent.result import Result
from inquiro.base.text import printable
from inquiro.tools.output import Source

_ESCAPES = {char: f"\\{char}" for char in "&%$#_"} | {
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",  # BibTeX counts a brace even after a backslash
    "}": r"\textbraceright{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
}
# Titles from arXiv hold real maths, which is kept if it can do nothing but typeset.
_SYMBOLS = (
    "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi "
    "psi omega ell sim simeq approx times pm le leq ge geq to infty odot sqrt rm mathrm mathcal bar"
)
_MATHS_ATOM = rf"[\w +\-=<>.,/()']|\^(?!\^)|\\(?i:{'|'.join(_SYMBOLS.split())})(?![A-Za-z])"
_MATHS = re.compile(rf"(\$(?! )(?:{_MATHS_ATOM}|\{{(?:{_MATHS_ATOM})*+\}})++(?<! )\$(?!\d))")


def render(result: Result) -> str:
    """The sources that the conversation's answers cite or, if they cite none, all that it found."""
    exchanges = result.exchanges()
    cited = {source.id for exchange in exchanges for source in exchange.references}
    keys: Counter[str] = Counter()
    entries = [
        f"% Unsupported, and left out: {_address(claim.text)}"
        for exchange in exchanges
        for claim in exchange.unsupported
        if claim.kind == "citation"
    ]
    for source in (source for source in result.sources if source.id in cited or not cited):
        keys[key := _key(source)] += 1
        entries.append(_entry(source, key if keys[key] == 1 else f"{key}-{keys[key]}"))
    return printable("\n\n".join(entries)) or "% The run found no sources."


def _entry(source: Source, key: str) -> str:
    eprint = source.id.removeprefix("arXiv:") if source.id.startswith("arXiv:") else ""
    in_journal = source.venue and source.authors and not eprint
    names = [f"{{{_text(n)}}}" if " and " in n else _text(n) for n in source.authors]
    fields = {
        "author": " and ".join(names),
        "title": f"{{{_text(source.title or source.id)}}}",
        "journal" if in_journal else "howpublished": _text(source.venue),
        "year": _text(source.date[:4]),
        "eprint": _address(eprint),
        "archivePrefix": eprint and "arXiv",
        "doi": _address(source.doi),
        "url": _address(source.url),
        "note": "Retracted" if source.retracted else "",
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{'article' if in_journal else 'misc'}{{{key},\n{lines}}}"


def _key(source: Source) -> str:
    surname = source.authors[0].split()[-1:] if source.authors else []
    word = [word for word in source.title.split() if len(word) > 3][:1]
    key = unicodedata.normalize("NFKD", "".join([*surname, source.date[:4], *word])).lower()
    return re.sub("[^a-z0-9]", "", key) or "source"


def _text(text: str) -> str:
    parts = _MATHS.split(printable(" ".join(text.split())))
    parts[::2] = [part.translate(str.maketrans(_ESCAPES)) for part in parts[::2]]
    return "".join(parts)


def _address(text: str) -> str:
    return re.sub(r"[{}\\^@\x00-\x1f]", lambda found: f"%{ord(found[0]):02X}", text)
