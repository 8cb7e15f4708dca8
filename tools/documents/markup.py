"""The little of Markdown and LaTeX that a search needs: headings, and the words as printed."""

import re
import unicodedata

_MARKDOWN_HEADING = re.compile(
    r"^(?P<fence>```|~~~)(?s:.*?)(?:^(?P=fence)|\Z)"  # in code, # starts a comment
    r"|^#{1,6}[ \t]+(?P<title>.+)",
    re.MULTILINE,
)
_LATEX_HEADING = re.compile(
    r"\\(?:chapter|(?:sub)*section)\*?(?:\[[^][]*\])?\{(?P<title>(?:[^{}]|\{[^{}]*\})*)\}"
)
_HEADINGS = {".md": _MARKDOWN_HEADING, ".markdown": _MARKDOWN_HEADING, ".tex": _LATEX_HEADING}

_UNPRINTED = re.compile(
    r"(?P<kept>\\(?:url|href)\{[^{}\n]*\}|\\verb(?P<bar>[^\w\s*]).*?(?P=bar)"
    r"|\\begin\{(?P<code>verbatim|lstlisting)\}(?s:.*?)(?:\\end\{(?P=code)\}|\Z)"
    r"|\\[\\%]|\\(?:let\\\w+=?|newif)\\iffalse)"
    r"|%.*"
    r"|\\begin\{comment\}(?s:.*?)(?:\\end\{comment\}|\Z)"
    r"|\\iffalse\b(?s:.*?)(?:\\(?:fi|else)\b|\Z)"
    r"|^\\end\{document\}(?s:.*)",
    re.MULTILINE,
)
_STYLED = re.compile(r"\\(?:emph|text(?:it|bf|sc|tt|rm|sf)|underline|mbox)\{([^{}]*)\}")
_ACCENTS = dict(zip("\"'`^~", "\u0308\u0301\u0300\u0302\u0303", strict=True))
_ACCENTED = re.compile(r"(\{)?\\([\"'`^~])(\{)?([A-Za-z])(?(3)\})(?(1)\})")
_ESCAPED = re.compile(r"\\([%&_#])")


def headings(text: str, suffix: str) -> dict[int, str]:
    """The title of each section, by where it starts."""
    found = _HEADINGS[suffix].finditer(text) if suffix in _HEADINGS else ()
    titled = (heading for heading in found if heading["title"])
    return {h.start(): " ".join(h["title"].rstrip("# \t").split())[:80] for h in titled}


def is_bare_heading(section: str, suffix: str) -> bool:
    found = _HEADINGS[suffix].fullmatch(section.strip()) if suffix in _HEADINGS else None
    return bool(found and found["title"])


def plain_latex(source: str) -> str:
    """The source without what is commented out, which is often a superseded result.

    Mathematics stays as written, and every line keeps its number.
    """
    text = _UNPRINTED.sub(lambda found: found["kept"] or "\n" * found[0].count("\n"), source)
    text = _ACCENTED.sub(lambda m: unicodedata.normalize("NFC", m[4] + _ACCENTS[m[2]]), text)
    text = re.sub(r"(?<![\\/])~", " ", _STYLED.sub(r"\1", text))
    return _ESCAPED.sub(r"\1", text)
