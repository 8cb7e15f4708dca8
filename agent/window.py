"""Fitting a history into the model's context window, always saying what was left out."""

from collections.abc import Sequence
from dataclasses import replace

from inquiro.backends.messages import Message, Reply, ToolMessage, UserMessage

_KEPT_OF_OLD_RESULTS = 300
_DROPPED = "[Inquiro] Earlier turns were left out to fit the context window.\n\n"


def size(message: Message) -> int:
    calls = message.calls if isinstance(message, Reply) else ()
    return len(message.text) + sum(len(call.arguments) for call in calls)


def abridge(text: str, characters: int, advice: str) -> str:
    """The start and the end of the text, where summaries and errors tend to be."""
    if len(text) <= characters:
        return text
    head, tail = characters * 4 // 5, characters // 5
    gap = f"\n[{len(text) - head - tail:,} of {len(text):,} characters left out. {advice}]\n"
    return text[:head] + gap + text[len(text) - tail :]


def shorten(messages: Sequence[Message], characters: int) -> list[Message]:
    """Give up old results first, then earlier questions, and the newest results last."""
    kept, excess = list(messages), sum(map(size, messages)) - characters
    newest = max((i for i, message in enumerate(kept) if isinstance(message, Reply)), default=0)
    for index in range(newest):
        if excess > 0:
            excess -= _cut(kept, index, _KEPT_OF_OLD_RESULTS)
    start = 0
    for index, message in enumerate(kept):
        is_question = isinstance(message, UserMessage) and not message.text.startswith("[Inquiro]")
        if is_question and index and excess > 0:
            excess -= sum(map(size, kept[start:index]))
            start = index
    results = range(max(newest + 1, start), len(kept))
    if excess > 0 and results:
        share = (sum(size(kept[index]) for index in results) - excess) // len(results)
        for index in results:
            _cut(kept, index, max(share, _KEPT_OF_OLD_RESULTS))
    if start:
        kept[: start + 1] = [UserMessage(_DROPPED + kept[start].text)]
    return kept


def _cut(messages: list[Message], index: int, characters: int) -> int:
    """Abridge one result in place, and return how much that saved."""
    message = messages[index]
    if not isinstance(message, ToolMessage) or len(message.text) < characters + 200:
        return 0
    advice = "They do not fit the context window; make a narrower call if you need them."
    messages[index] = replace(message, text=abridge(message.text, characters, advice))
    return size(message) - size(messages[index])
