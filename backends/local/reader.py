"""Sorts a reply's tokens, as they come, into reasoning, text and calls."""

import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import torch
from llguidance import LLMatcher

from inquiro.backends.local.template import Template
from inquiro.backends.local.vocabulary import Vocabulary
from inquiro.backends.messages import (
    CallReady,
    Delta,
    Json,
    ReasoningDelta,
    TextDelta,
    TextReset,
    ToolCall,
)
from inquiro.base.errors import ServiceError


@dataclass(frozen=True)
class CallRules:
    schemas: Mapping[str, Json]  # by tool; empty if no call is allowed
    parallel: bool = False
    required: bool = False  # the prompt ends with the opener, so the reply starts inside a call


class Reader:
    """One reply. Inside a call, it also tells the decoder which tokens can come next."""

    def __init__(
        self, vocabulary: Vocabulary, template: Template, prompt: str, rules: CallRules | None
    ) -> None:
        self.text = self.reasoning = ""
        self.calls: list[ToolCall] = []
        self.reasoning_tokens = 0
        self.finished = False
        self._vocabulary, self._format, self._rules = vocabulary, template.call_format, rules
        self._spell = vocabulary.speller()
        self._think, self._unthink = template.reasoning_tags
        self._opener = self._format.opener if rules else ""
        self._thinking = template.starts_in_reasoning(prompt)
        pieces = vocabulary.split(self._format.write("", "")) if rules else []
        self._markup = vocabulary.special | {vocabulary.controls.get(piece) for piece in pieces}
        self._held = ""  # what may yet turn out to be markup
        self._trim = self._thinking  # white space after a tag is layout
        self._matcher: LLMatcher | None = None
        if rules and rules.required:
            self._open_call()

    def restrict(self, logits: torch.Tensor) -> None:
        """Rule out the tokens that cannot come next."""
        if self._matcher:
            allowed = torch.frombuffer(
                bytearray(self._matcher.compute_logit_bias()), dtype=torch.uint8
            )
            if self._matcher.is_error():
                cause = self._matcher.get_error().splitlines()[0]
                raise ServiceError(f"The model's call could not be held to its grammar: {cause}")
            logits[len(allowed) :] = -torch.inf
            logits[: len(allowed)].masked_fill_(allowed[: len(logits)] == 0, -torch.inf)
        elif self._rules and not self._rules.schemas and self._opener in self._vocabulary.controls:
            logits[self._vocabulary.controls[self._opener]] = -torch.inf

    def forced(self) -> list[int]:
        """The next tokens, as far as the grammar leaves no choice."""
        return self._matcher.compute_ff_tokens() if self._matcher else []

    def read(self, token: int) -> Iterator[Delta]:
        piece = self._spell(token)
        self.reasoning_tokens += self._thinking
        if self._matcher:
            self._held += piece
            self._matcher.consume_token(token)
            if self._matcher.is_accepting():
                yield self._close_call()
        elif token not in self._markup or piece.strip() in self._tags():
            self._held += piece
            yield from self._sort()

    def flush(self) -> Iterator[Delta]:
        """Release what was held back in case it was markup. Half a call is dropped."""
        if not (self._matcher or self.calls or self.finished):
            yield from self._release(self._held.rstrip() if self._thinking else self._held)

    def _tags(self) -> list[str]:
        if self._thinking:
            return [self._unthink]
        return list(filter(None, (self._think, self._unthink, self._opener)))

    def _sort(self) -> Iterator[Delta]:
        while found := [tag for tag in self._tags() if tag in self._held]:
            tag = min(found, key=self._held.index)
            before, _, self._held = self._held.partition(tag)
            yield from self._release(before.rstrip())
            if tag == self._opener:
                self._open_call()
                return
            if tag == self._unthink and not self._thinking and not self.reasoning and self.text:
                yield TextReset("reasoning")  # the model left out the opening tag
                yield ReasoningDelta(self.text)
                self.text, self.reasoning = "", self.text
            self._thinking = tag == self._think
            self._trim = self._thinking or not self.text
        tags = self._tags()
        starts = (n for n in range(len(self._held)) if _begins(self._held[n:], tags))
        sure = self._held[: next(starts, None)]
        sure = sure.rstrip() if tags else sure
        self._held = self._held[len(sure) :]
        yield from self._release(sure)

    def _release(self, piece: str) -> Iterator[Delta]:
        if not (piece := piece.lstrip() if self._trim else piece):
            return
        self._trim = False
        if self.calls:
            self.finished = True  # what follows a call is the model's guess at its result
        elif self._thinking:
            self.reasoning += piece
            yield ReasoningDelta(piece)
        else:
            self.text += piece
            yield TextDelta(piece)

    def _open_call(self) -> None:
        if self.finished or not (self._rules and self._rules.schemas):
            self.finished = True
            return
        self._matcher = self._format.matcher(self._rules.schemas, self._vocabulary)
        # The token that ended the opener may have run on into the call.
        tokens = self._vocabulary.for_grammars.greedy_tokenize(self._held)
        taken = self._matcher.try_consume_tokens(tokens)
        self._held = self._vocabulary.for_grammars.decode_str(tokens[:taken])

    def _close_call(self) -> CallReady:
        call = ToolCall(uuid.uuid4().hex[-9:], *self._format.read(self._held))
        self.calls.append(call)
        self._matcher, self._held = None, ""
        self.finished = not (self._rules and self._rules.parallel)
        return CallReady(call)


def _begins(text: str, tags: list[str]) -> bool:
    return any(tag.startswith(text) for tag in tags)
