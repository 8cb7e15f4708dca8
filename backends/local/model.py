"""One turn of a loaded model: from the request to a prompt, and from tokens to the reply."""

from collections.abc import Generator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from inquiro.backends.local import guide
from inquiro.backends.local.calls import ANY_OBJECT
from inquiro.backends.local.decoding import Decoder
from inquiro.backends.local.reader import CallRules, Reader
from inquiro.backends.local.template import Template
from inquiro.backends.local.vocabulary import Vocabulary
from inquiro.backends.messages import Delta, Reply, Request, Usage
from inquiro.base.errors import ContextLengthError

_SMALL = 1_000_000_000  # parameters


@dataclass(frozen=True)
class Model:
    name: str
    vocabulary: Vocabulary
    template: Template
    decoder: Decoder
    window: int
    parameters: int

    def reply(
        self, request: Request, *, seed: int | None, guided: bool | None
    ) -> Generator[Delta, None, Reply]:
        text, rules = self._prompt(request, self.parameters < _SMALL if guided is None else guided)
        prompt = self._encode(text)
        reader = Reader(self.vocabulary, self.template, text, rules)
        pick = self.decoder.picker(request.temperature, seed)
        room = max(0, min(request.max_tokens, self.window - len(prompt)))
        finish: Literal["stop", "length"] = "length"
        made = 0
        with self.decoder.memory(prompt) as memory:
            cached = len(memory.tokens)
            tokens = self.decoder.tokens(memory, prompt, reader, pick, request.deadline)
            for token in islice(tokens, room):
                made += 1
                if not (ended := token in self.decoder.end_tokens):
                    yield from reader.read(token)
                if ended or reader.finished:
                    finish = "stop"
                    break
        yield from reader.flush()
        usage = Usage(len(prompt), made, cached, reader.reasoning_tokens, cost=0.0)
        return Reply(
            reader.text, tuple(reader.calls), finish, reader.reasoning, usage=usage, model=self.name
        )

    def _prompt(self, request: Request, guided: bool) -> tuple[str, CallRules | None]:
        template, as_text = self.template, self.vocabulary.as_text
        if not request.tools:
            return template.render(request), None
        if guided and not template.has_tools:
            step = guide.next_step(request)
            begun = template.call_format.opener if step.schemas else as_text(step.begun)
            rules = CallRules(step.schemas, required=bool(step.schemas))
            return template.render(step.request, begun), rules
        # A schema's grammar also fixes the order of the keys. A model trained to call tools has its
        # own order, and would silently lose the optional arguments that it had passed over.
        schemas = {
            tool.name: ANY_OBJECT if template.has_tools else tool.parameters
            for tool in request.tools
            if request.may_call
        }
        parallel = request.parallel_calls and template.takes_parallel_calls
        return template.render(request), CallRules(schemas, parallel)

    def _encode(self, text: str) -> list[int]:
        # The first test spares encoding megabytes only to refuse them.
        if len(text) < self.window * self.vocabulary.longest_token:
            prompt = self.vocabulary.encode(text)
            if len(prompt) < self.window:
                return prompt
        raise ContextLengthError(
            f"The conversation ({len(text):,} characters) does not fit {self.name}'s context "
            f"window of {self.window:,} tokens."
        )
