"""A conversation as one page that needs no script and loads nothing."""

import os
from collections.abc import Iterable
from html import escape
from importlib import resources

from inquiro.agent.events import CallFinished, Decided, Nudged, Replied
from inquiro.agent.evidence.claim import Claim
from inquiro.agent.result import Result
from inquiro.agent.views import phrases
from inquiro.agent.views.answer_html import answer_html
from inquiro.base.text import one_line, printable
from inquiro.tools.output import Figure, Source

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def render(result: Result) -> str:
    exchanges = result.exchanges()
    body = "".join(
        _tag("h1", exchange.question, "long" if len(exchange.question) > 140 else "")
        + _exchange(exchange, f"q{number}-")
        for number, exchange in enumerate(exchanges)
    )
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        f"{_tag('title', one_line(exchanges[0].question, 80))}{_style()}</head>\n"
        f'<body><main class="inquiro page">{body}'
        f"<footer>{_list(_tag('li', line) for line in phrases.provenance(result))}</footer>"
        "</main></body></html>"
    )


def fragment(result: Result) -> str:
    """The latest answer, for a notebook. Its ids are random, since it may be shown there twice."""
    body = _exchange(result, f"q{os.urandom(4).hex()}-")
    # The two classes keep the notebook's MathJax from running TeX that it finds in a source.
    return f'{_style()}<div class="inquiro tex2jax_ignore mathjax_ignore">{body}</div>'


def _exchange(result: Result, prefix: str) -> str:
    figures = [figure for finished in result.calls for figure in finished.output.figures]
    references = _list(map(_reference, result.references))
    return "\n".join(
        [
            _tag("p", phrases.ending(result), "notice"),
            f'<div class="answer">{answer_html(result, prefix)}</div>',
            *map(_figure, figures),
            _tag("p", phrases.verdict(result), "notice" if result.unsupported else "verdict"),
            _list(_tag("li", line) for line in phrases.failures(result)),
            *(_tag("p", line, "quiet") for line in phrases.cautions(result)),
            references and f"<h2>References</h2>{references}",
            f"<h2>Steps</h2>{''.join(map(_step, result.latest_events))}",
            _tag("p", phrases.spending(result), "quiet"),
            *(_evidence(claim, f"{prefix}{n}") for n, claim in enumerate(result.claims)),
        ]
    )


def _evidence(claim: Claim, id: str) -> str:
    said = f"Found in {claim.where}:" if claim.supported else f"Unsupported: {claim.reason}."
    body = _tag("strong", claim.text) + _tag("p", said) + _tag("blockquote", claim.excerpt)
    return f'<div popover id="{id}">{body}</div>'


def _step(event: object) -> str:
    match event:
        case CallFinished(call, output, status):
            summary = _tag("code", call.name, status) + " " + _tag("span", phrases.finding(event))
            return _details(summary, call.arguments, output.text)
        case Replied(reply) if reply.reasoning:
            return _details(
                _tag("span", "The model's reasoning, not checked", "quiet"), reply.reasoning
            )
        case Nudged(cause, text):
            return _details(_tag("span", f"Sent back to the model: {cause}", "quiet"), text)
        case Decided(call, decision):
            verb = "approved" if decision.approved else "denied"
            return _tag("p", f"The user {verb} {phrases.call(call)}", "quiet")
    return ""


def _details(summary: str, *texts: str) -> str:
    return (
        f"<details><summary>{summary}</summary>{''.join(_tag('pre', t) for t in texts)}</details>"
    )


def _reference(source: Source) -> str:
    text = _escape(phrases.reference(source))
    if source.url.startswith(("http://", "https://")):
        text = f'<a href="{_escape(source.url)}" rel="noreferrer">{text}</a>'
    return f"<li>{text}</li>"


def _figure(figure: Figure) -> str:
    source = f"data:image/png;base64,{_escape(figure.png_base64)}"
    return f'<figure><img src="{source}" alt="{_escape(figure.title)}"></figure>'


def _style() -> str:
    return (
        f"<style>{resources.files(__package__).joinpath('report.css').read_text('utf-8')}</style>"
    )


def _list(items: Iterable[str]) -> str:
    return f"<ul>{html}</ul>" if (html := "".join(items)) else ""


def _tag(name: str, text: str, style: str = "") -> str:
    """An element around plain text, or nothing if there is no text."""
    attribute = f' class="{style}"' if style else ""
    return f"<{name}{attribute}>{_escape(text)}</{name}>" if text else ""


def _escape(text: str) -> str:
    return escape(printable(text))
