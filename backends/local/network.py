"""What the decoder needs from a neural network, and that for any model of transformers."""

from typing import Any, Protocol

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer


class Network(Protocol):
    can_rewind: bool  # its cache can forget its last tokens, and not only all of them

    def new_cache(self) -> Any:
        """An empty store for the keys and values of one sequence."""

    def forward(self, cache: Any, start: int, tokens: list[int], rows: int) -> torch.Tensor:
        """Read tokens after the cache's first `start`. Give the logits of the last `rows`."""


class LibraryNetwork:
    def __init__(self, weights: Any) -> None:
        self._weights = weights
        # Sliding windows and recurrent layers overwrite their past.
        self.can_rewind = all(type(layer) is DynamicLayer for layer in self.new_cache().layers)

    def new_cache(self) -> DynamicCache:
        return DynamicCache(config=self._weights.config)

    def forward(self, cache: Any, start: int, tokens: list[int], rows: int) -> torch.Tensor:
        if self.can_rewind:
            cache.crop(start - cache.get_seq_length())
        inputs = torch.tensor([tokens], device=self._weights.device)
        output = self._weights(input_ids=inputs, cache=cache, use_cache=True, logits_to_keep=rows)
        logits: torch.Tensor = output.logits[0, -rows:].float().cpu()
        return logits
