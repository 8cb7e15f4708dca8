"""The answer's Markdown and maths as HTML, with a button on each claim."""

import re
from collections.abc import Sequence
from html import escape, unescape
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from inquiro.agent.evidence.claim import Claim
from inquiro.agent.result import Result
from inquiro.agent.views import phrases
from inquiro.base.text import printable

# Private-use characters, which Markdown treats as letters, carry each claim's number through it.
_MARK = re.compile("\ue000(\\d+)\ue001")
_LATEX_BRACKETS = re.compile(r"\\\(\s*([^\n]{1,500}?)\s*\\\)|\\\[\s*(.{1,2000}?)\s*\\\]", re.DOTALL)
_TEXT_TOKENS = "text code_inline code_block fence math_inline math_inline_double math_block"
_MATHML_ATTRIBUTES = {"display", "mathvariant", "stretchy", "fence", "accent", "width", "form"}


def answer_html(result: Result, prefix: str) -> str:
    """The button of claim N opens the element whose id is `prefix` + N."""
    claims = result.claims
    text = phrases.marked(result, lambda number, _: f"\ue000{number}\ue001")
    if "\ue000" in result.answer:  # the answer must not be able to forge a tick
        text, claims = phrases.marked(result).replace("\ue000", ""), []
    text = _LATEX_BRACKETS.sub(lambda m: f"${m[1]}$" if m[1] else f"$${m[2]}$$", printable(text))

    def with_buttons(content: str) -> str:
        parts = _MARK.split(content)
        html = []
        for words, number in zip(parts[::2], map(int, parts[1::2]), strict=False):
            label = claims[number].text if words.endswith(claims[number].text) else ""
            if label and words.endswith(f"({label}"):  # a line may break before any button
                label = f"({label}"
            html += [
                escape(words.removesuffix(label)),
                _button(claims[number], label, f"{prefix}{number}"),
            ]
        return "".join(html) + escape(parts[-1])

    def render(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
        token = tokens[index]
        if token.type.startswith("math"):
            marks = "".join(match[0] for match in _MARK.finditer(token.content))
            return _maths(_MARK.sub("", token.content), token.type != "math_inline") + with_buttons(
                marks
            )
        wrapper = {"text": "{}", "code_inline": "<code>{}</code>"}.get(token.type, "<pre>{}</pre>")
        return wrapper.format(with_buttons(token.content))

    markdown = MarkdownIt("js-default").disable(["image", "reference", "entity"])
    markdown.use(
        dollarmath_plugin,
        allow_labels=False,
        allow_space=False,
        allow_digits=False,
        double_inline=True,
    )
    # An address that the model made up could carry the user's data away at a click.
    known = {c.text for c in claims if c.supported and c.text.startswith(("http://", "https://"))}
    markdown.validateLink = known.__contains__  # type: ignore[method-assign, assignment]
    for kind in _TEXT_TOKENS.split():
        markdown.add_render_rule(kind, render)
    return _MARK.sub("", markdown.render(text))


def _button(claim: Claim, label: str, target: str) -> str:
    state = "found" if claim.supported else "failed"
    sign = ("" if label else "✓") if claim.supported else phrases.UNSUPPORTED
    return f'<button class="{state}" popovertarget="{target}">{escape(label)}{sign}</button>'


def _maths(latex: str, block: bool) -> str:
    try:
        return _mathml(convert_to_element(latex, display="block" if block else "inline"))
    except Exception:  # the converter has no common base class for what it cannot parse
        return f"<code>{escape(latex)}</code>"


def _mathml(element: Element) -> str:
    """The converter's own output would let `\\text` and `\\href` through as markup."""
    kept = {name: value for name, value in element.items() if name in _MATHML_ATTRIBUTES}
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in kept.items())
    inner = escape(unescape(element.text or "")) + "".join(map(_mathml, element))
    return f"<{element.tag}{attributes}>{inner}</{element.tag}>"
