"""Text to tokens and back, with control tokens that only the chat template can write."""

import json
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from llguidance import LLTokenizer
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

# A Unicode noncharacter. Inside a control token's spelling, it keeps the tokenizer from seeing the
# token. The normalizer runs afterwards and removes it, so the model reads the spelling as text.
_BREAK = "\ufdd0"


class Vocabulary:
    def __init__(self, original: Tokenizer, end_token: int | None) -> None:
        self._end_token = end_token
        spec = json.loads(original.to_str()) | {"truncation": None, "padding": None}
        # Tags such as <think> steer the model although they are not flagged as special.
        controls = [t for t in spec["added_tokens"] if t["special"] or t["content"][0] in "<["]
        self.controls: dict[str, int] = {token["content"]: token["id"] for token in controls}
        self.special = frozenset(token["id"] for token in controls if token["special"])
        self._spellings = re.compile(
            "|".join(map(re.escape, sorted(self.controls, key=len, reverse=True))) or "(?!)"
        )
        self._published = json.dumps(spec)
        for token in controls:
            token["normalized"] = False
        unbreak = {"type": "Replace", "pattern": {"String": _BREAK}, "content": ""}
        steps = [unbreak, spec["normalizer"]] if spec["normalizer"] else [unbreak]
        spec["normalizer"] = {"type": "Sequence", "normalizers": steps}
        self._tokenizer = Tokenizer.from_str(json.dumps(spec))
        self.longest_token = max(map(len, self._tokenizer.get_vocab()))

    def as_text(self, value: Any) -> Any:
        """A string, or any JSON, in which nothing will be encoded as a control token."""
        if isinstance(value, str):
            return self._spellings.sub(lambda found: _BREAK.join(found[0]), value)
        if isinstance(value, dict):
            return {self.as_text(key): self.as_text(item) for key, item in value.items()}
        return [self.as_text(item) for item in value] if isinstance(value, list) else value

    def split(self, markup: str) -> list[str]:
        """The control tokens in a piece of markup, and the stretches of text between them."""
        return list(filter(None, re.split(f"({self._spellings.pattern})", markup)))

    def encode(self, prompt: str) -> list[int]:
        prompt = prompt.encode(errors="replace").decode()  # a lone surrogate has no tokens
        tokens: list[int] = self._tokenizer.encode(prompt, add_special_tokens=False).ids
        return tokens

    def speller(self) -> Callable[[int], str]:
        """A function from each token of one reply to the whole characters that it completes."""
        stream = DecodeStream(skip_special_tokens=False)
        return lambda token: stream.step(self._tokenizer, token) or ""

    @cached_property
    def for_grammars(self) -> LLTokenizer:
        """Built on the first call to a tool, because it takes up to a second."""
        return LLTokenizer(self._published, eos_token=self._end_token)
