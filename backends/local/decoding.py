"""The loop that makes tokens, and its three ways of not working twice.

The keys and values of a finished reply are kept for the next prompt that starts the same way.
Tokens that a grammar forces, and tokens that the model seems to be copying, are drafted and checked
in one pass. A draft counts only as far as the model would have chosen it, so the text is unchanged.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import LogitsProcessorList, TopKLogitsWarper, TopPLogitsWarper

from inquiro.backends.local.drafts import Drafter
from inquiro.backends.local.network import Network
from inquiro.backends.local.reader import Reader
from inquiro.base.errors import ServiceError

_CHUNK = 256  # tokens of a prompt in one pass, which bounds its memory and the wait for a deadline
_KEPT = 2  # sequences whose keys and values outlive their replies
Picker = Callable[[torch.Tensor], int]


@dataclass(eq=False)
class Memory:
    """A network's cache, and the tokens that it stands for."""

    cache: Any = None
    tokens: list[int] = field(default_factory=list)

    def shared(self, prompt: list[int]) -> int:
        """How much of the prompt it holds, short of the last token, whose logits are needed."""
        pairs = enumerate(zip(self.tokens, prompt[:-1], strict=False))
        return next((n for n, (a, b) in pairs if a != b), min(len(self.tokens), len(prompt) - 1))


class Decoder:
    """Replies in progress take turns, a pass at a time, each with a memory of its own."""

    def __init__(self, network: Network, settings: Any, end_token: int | None) -> None:
        self._network, self._settings = network, settings
        listed = settings.eos_token_id
        self.end_tokens = {end_token, *(listed if isinstance(listed, list) else [listed])}
        self._idle: list[Memory] = []  # the oldest first
        self._idle_lock, self._pass_lock = threading.Lock(), threading.Lock()

    @contextmanager
    def memory(self, prompt: list[int]) -> Iterator[Memory]:
        """Borrow the memory that holds the most of this prompt, cut back to that much."""
        with self._idle_lock:
            memory = max(self._idle, key=lambda idle: idle.shared(prompt), default=Memory())
            kept = memory.shared(prompt)
            if kept < len(memory.tokens) and not self._network.can_rewind:
                kept = 0
            if kept > len(memory.tokens) // 4:
                self._idle.remove(memory)
                del memory.tokens[kept:]
            else:  # it belongs to another conversation, which may want it back
                memory = Memory(self._network.new_cache())
        try:
            yield memory
        finally:
            with self._idle_lock:
                self._idle = [*self._idle, memory][-_KEPT:]

    def picker(self, temperature: float, seed: int | None) -> Picker:
        if temperature <= 0:
            return lambda logits: int(logits.numpy().argmax())
        random = torch.Generator()
        random.manual_seed(random.seed() if seed is None else seed)
        narrow = LogitsProcessorList()
        if self._settings.top_k:
            narrow.append(TopKLogitsWarper(self._settings.top_k))
        if self._settings.top_p:
            narrow.append(TopPLogitsWarper(self._settings.top_p))

        def sample(logits: torch.Tensor) -> int:
            scores: Any = (logits - logits.max())[None] / temperature
            for warper in narrow:
                scores = warper(None, scores)
            return int(torch.multinomial(scores.softmax(-1), 1, generator=random))

        return sample

    def tokens(
        self,
        memory: Memory,
        prompt: list[int],
        reader: Reader,
        pick: Picker,
        deadline: float | None,
    ) -> Iterator[int]:
        """Tokens without end. The reader must have read each before the next is asked for."""
        unread = prompt[len(memory.tokens) :]
        while len(unread) > _CHUNK:
            self._read(memory, unread[:_CHUNK], 1, deadline)
            unread = unread[_CHUNK:]
        drafter = Drafter(prompt)
        while True:
            draft = (reader.forced() or drafter.guess()) if self._network.can_rewind else []
            rows = self._read(memory, unread + draft, len(draft) + 1, deadline)
            del memory.tokens[len(memory.tokens) - len(draft) :]
            for logits, guess in zip(rows, [*draft, None], strict=True):
                with torch.inference_mode():
                    reader.restrict(logits)
                    token = pick(logits)
                drafter.add(token)
                yield token
                if token != guess:
                    break
                memory.tokens.append(token)
            unread = [token]

    def _read(
        self, memory: Memory, tokens: list[int], rows: int, deadline: float | None
    ) -> torch.Tensor:
        with self._pass_lock, torch.inference_mode():
            if deadline is not None and time.monotonic() >= deadline:
                raise ServiceError("The local model did not finish its reply in the time allowed.")
            known, memory.tokens = memory.tokens, []  # an interrupted pass leaves the cache unfit
            try:
                logits = self._network.forward(memory.cache, len(known), tokens, rows)
            except (RuntimeError, MemoryError) as error:  # above all, running out of memory
                raise ServiceError(f"The local model failed: {error!r}") from error
            memory.tokens = known + tokens
            return logits
