"""The main text of an HTML page, by section."""

import re
from collections.abc import Iterator

from lxml import etree, html

from inquiro.base.errors import ToolError
from inquiro.tools.web.document import Document, Stretch

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = re.compile(
    "p|div|section|article|header|[uod]l|table|figure|figcaption|caption|blockquote|pre|details"
)
_LINES = ("br", "li", "tr", "dt", "dd")
_NEVER_TEXT = re.compile("head|(no)?script|style|template|svg|iframe|nav|button|select|dialog")
_AROUND_THE_TEXT = ("header", "footer", "aside")
_ROLES = ("navigation", "banner", "contentinfo", "search", "dialog", "complementary")
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
# Classes in arXiv's HTML: headings that start no section, a footnote's number (given three times),
# and spans that are laid out as cells or paragraphs.
_RUN_IN = frozenset({"ltx_title_theorem", "ltx_title_proof", "ltx_title_document"})
_NOTE_MARKS = frozenset({"ltx_note_mark", "ltx_tag_note"})
_SPANS_APART = frozenset({"ltx_td", "ltx_tr", "ltx_p"})
_TEX_LAYOUT = re.compile(r"(?<!\\)%\n|\\(?:display|text)style\b")
_FORMS = {
    "msup": "%s^{%s}",
    "msub": "%s_{%s}",
    "msubsup": "%s_{%s}^{%s}",
    "mfrac": "(%s)/(%s)",
    "mroot": "(%s)^{1/%s}",
}
_SAME_LINE = str.maketrans("\n\r\t\xa0", "    ", "\xad\u200b")


def read_html(body: bytes, charset: str | None) -> Document:
    # Told nothing, lxml obeys the page's own declaration; a page with none is UTF-8 these days.
    charset = charset or (None if b"charset" in body[:4096].lower() else "utf-8")
    parser = html.HTMLParser(
        encoding=charset, remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = etree.fromstring(body, parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise ToolError("The page is nested too deeply to be read whole.")
    if root is None:
        return Document([])
    meta: dict[str, list[str]] = {}
    for tag in root.iterfind(".//meta[@name][@content]"):
        meta.setdefault(tag.get("name").lower(), []).append(_one_line(tag.get("content")))
    title = _one_line(root.findtext("head/title") or "")
    return Document(list(_sections(_main(root))), title, meta)


def _main(root: html.HtmlElement) -> html.HtmlElement:
    """The page's one article or its main part, if that holds a fair share of its paragraphs."""
    enough = sum(len(paragraph.text_content()) for paragraph in root.iter("p")) / 3
    for path in ("//article[not(ancestor::article)]", "//main | //*[@role='main']"):
        found = root.xpath(path)
        if len(found) == 1 and len(found[0].text_content()) > enough:
            return found[0]
    return root


def _sections(main: html.HtmlElement) -> Iterator[Stretch]:
    open_sections: list[tuple[str, str]] = []
    pieces: list[str] = []
    for piece in [*_pieces(main), ("", "")]:
        if isinstance(piece, str):
            pieces.append(piece)
            continue
        if text := _tidy("".join(pieces)):
            yield Stretch(text, tuple(heading for _, heading in open_sections))
        open_sections = [*(outer for outer in open_sections if outer[0] < piece[0]), piece]
        pieces = []


def _pieces(main: html.HtmlElement, titled: bool = True) -> Iterator[str | tuple[str, str]]:
    """The text in reading order, with each section's tag and heading where it starts."""
    walk = etree.iterwalk(main, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        if event == "end":
            yield _closing(element)
            yield "" if element is main else _flowing(element.tail, element.getparent())
        elif element is not main and _is_clutter(element, whole_page=main.tag == "html"):
            walk.skip_subtree()
        elif tag == "math" or (element is not main and _is_hidden(element)):
            walk.skip_subtree()  # but for formulas: MathML is often hidden beside a picture of it
            yield " ".join(map(_formula, element.iter("math")))
        elif tag in _HEADINGS and titled:
            walk.skip_subtree()
            heading = _one_line("".join(map(str, _pieces(element, titled=False))))
            if heading and len(heading) <= 200 and _RUN_IN.isdisjoint(_classes(element)):
                yield tag, heading
            else:
                yield f"\n\n{heading} "
        else:
            yield _opening(element) + _flowing(element.text, element)


def _is_clutter(element: html.HtmlElement, whole_page: bool) -> bool:
    if element.tag in _AROUND_THE_TEXT and whole_page:
        return next(element.iterancestors("article", "section"), None) is None
    marks = not _NOTE_MARKS.isdisjoint(_classes(element))
    return marks or bool(_NEVER_TEXT.fullmatch(element.tag)) or element.get("role") in _ROLES


def _is_hidden(element: html.HtmlElement) -> bool:
    hidden = element.get("hidden") is not None or element.get("aria-hidden") == "true"
    return hidden or bool(_HIDDEN.search(element.get("style", "")))


def _opening(element: html.HtmlElement) -> str:
    """What keeps an element's text apart from the text before it: 10<sup>5</sup> is not 105."""
    tag, classes = element.tag, _classes(element)
    if tag in ("td", "th"):
        return "" if element.getprevious() is None else " | "
    if tag == "sup":
        return "" if element.text_content().startswith("[") else "^"
    if tag == "sub":  # CO<sub>2</sub> stays CO2
        return "_" if element.xpath("string(preceding-sibling::node()[1])")[-1:].isdigit() else ""
    if _BLOCKS.fullmatch(tag) or tag in _LINES:
        return " " if _in_a_cell(element) else "\n" if tag in _LINES else "\n\n"
    if "ltx_note_content" in classes:
        return " (note: "
    return "" if _SPANS_APART.isdisjoint(classes) else " "


def _closing(element: html.HtmlElement) -> str:
    if _BLOCKS.fullmatch(element.tag):
        return " " if _in_a_cell(element) else "\n\n"
    return ")" * ("ltx_note_content" in _classes(element))


def _classes(element: html.HtmlElement) -> list[str]:
    return str(element.get("class", "")).split()


def _in_a_cell(element: html.HtmlElement) -> bool:
    return getattr(element.getparent(), "tag", "") in ("td", "th")


def _formula(math: html.HtmlElement) -> str:
    """MathML holds a formula twice, as symbols and as TeX. Only the TeX keeps its exponents."""
    tex = math.get("alttext") or math.findtext(".//annotation[@encoding='application/x-tex']")
    if tex:
        tex = _one_line(_TEX_LAYOUT.sub("", tex))
        return tex if re.fullmatch(r"[\d.,]+", tex) else f"${tex}$"
    return _symbols(math, depth=0)


def _symbols(node: html.HtmlElement, depth: int) -> str:
    """A formula that has no TeX, written in its manner."""
    if node.tag.startswith("annotation") or depth > 50:
        return ""
    parts = [_symbols(child, depth + 1) for child in node]
    form = _FORMS.get(node.tag)
    if form and len(parts) == form.count("%s"):
        return form % tuple(parts)
    inside = (node.text or "").strip() + (" " if node.tag in ("mtable", "mtr") else "").join(parts)
    return f"√({inside})" if node.tag == "msqrt" else inside


def _flowing(text: str | None, parent: html.HtmlElement) -> str:
    if text and "\n" in text and (parent.tag == "pre" or [*parent.iterancestors("pre")]):
        return text
    return (text or "").translate(_SAME_LINE)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _tidy(text: str) -> str:
    lines = map(_one_line, text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
