"""Words, or a search syntax loosely used, as an expression that arXiv reads as it was meant.

arXiv joins bare words with OR, applies a field to one word only, and can take a hyphen for NOT. So
every term written here has a field and an operator, and holds nothing that could be syntax.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from inquiro.tools.literature import categories

_FIELDS = {"title": "ti", "author": "au", "abstract": "abs", "category": "cat"}
_WORD = re.compile(r"[^\W_]+(?:[-.'][^\W_]+)*")
_TOKEN = re.compile(
    rf"(?:\b(?P<field>ti|au|abs|co|jr|cat|rn|all|{'|'.join(_FIELDS)}):)?"
    rf'(?:"(?P<phrase>[^"]*)"|(?P<word>[^\W_]+(?:[-.\'_][^\W_]+)*)|(?P<bracket>[()]))'
)
_TYPOGRAPHY = str.maketrans("“”„’‐‑–", '"""\'---')
# Requiring one of these would lose papers, and arXiv does not index them all.
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a about after all also am among an and andnot any are as at be been before being between
        both but by can could did do does during each for from had has have how i if in into is it
        its may me might more most my no nor not of on or other our over should since so some such
        than that the their them then there these they this those through to until upon us versus
        via vs was we were what when where whether which while who whom whose why will with within
        without would you your find latest papers please recent use used using wrote""",
    )
)
ET_AL = re.compile(r"\bet al\b")
YEAR = re.compile(r"(?:19|20)\d\d(?:-(?:20)?\d\d)?")


@dataclass(frozen=True)
class Term:
    field: str
    text: str
    quoted: bool = False

    def __str__(self) -> str:
        if self.field == "cat":
            return join("OR", (f"cat:{name}" for name in categories.expand(self.text)))
        return f"{self.field}:" + (self.text if self.text.isalnum() else f'"{self.text}"')


@dataclass
class Expression:
    text: str = ""
    terms: list[Term] = field(default_factory=list)  # all but the excluded ones
    excluded: list[str] = field(default_factory=list)
    deliberate: bool = False  # it has quotes, fields, OR or NOT, so it is more than plain words


def read(text: str) -> Expression:
    found = Expression()
    tokens = _TOKEN.finditer(ET_AL.sub("", text.translate(_TYPOGRAPHY)))
    found.text = _group(tokens, "all", found, nested=False)
    return found


def words(text: str) -> list[str]:
    return _WORD.findall(text.translate(_TYPOGRAPHY).lower())


def keyword(word: str) -> str:
    """The form in which to search for a word, or "" if it says nothing of the subject."""
    acronym = word.isupper() and len(word) > 1
    word = " ".join(words(word)).removesuffix("'s")
    return "" if (word in _FILLER and not acronym) or YEAR.fullmatch(word) else word


def join(operator: str, parts: Iterable[object]) -> str:
    """Always in brackets, since arXiv documents no precedence."""
    texts = list(dict.fromkeys(filter(None, map(str, parts))))
    return f"({f' {operator} '.join(texts)})" if len(texts) > 1 else "".join(texts)


def without(wanted: str, excluded: list[str]) -> str:
    return f"({wanted} ANDNOT {join('OR', excluded)})" if wanted and excluded else wanted


def _group(tokens: Iterator[re.Match[str]], outer: str, found: Expression, nested: bool) -> str:
    """Read up to the closing bracket. Neighbours are joined by AND, which binds tighter than OR."""
    options: list[list[str]] = [[]]
    excluded: list[str] = []
    negated = False
    for token in tokens:
        operator = "" if token["field"] else token["word"]
        if token["bracket"] == ")":
            if nested:
                break
        elif operator == "OR":
            options.append([])
        elif operator in ("NOT", "ANDNOT"):
            negated = True
        elif operator != "AND" and (part := _operand(token, tokens, outer, found, negated)):
            (excluded if negated else options[-1]).append(part)
            negated = False
    found.excluded += excluded
    found.deliberate |= bool(excluded or options[1:])
    return without(join("OR", (join("AND", option) for option in options)), excluded)


def _operand(
    token: re.Match[str],
    tokens: Iterator[re.Match[str]],
    outer: str,
    found: Expression,
    negated: bool,
) -> str:
    name = _FIELDS.get(token["field"], token["field"]) or outer
    if token["bracket"]:
        return _group(tokens, name, Expression() if negated else found, nested=True)
    quoted = token["word"] is None
    if name == "cat":
        text = token["word"] or token["phrase"]
    elif quoted or name == "au":
        text = " ".join(words(token["word"] or token["phrase"]))
    else:
        text = keyword(token["word"])
    if not text:
        return ""
    term = Term(name, text, quoted)
    if not negated:
        found.terms.append(term)
        found.deliberate |= quoted or name != "all"
    return str(term)
