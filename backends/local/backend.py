"""The public class, which puts off everything heavy until the first reply."""

import os
import threading
from collections.abc import Generator
from typing import TYPE_CHECKING

from inquiro.backends.backend import Backend
from inquiro.backends.messages import Delta, Reply, Request
from inquiro.base.errors import ConfigurationError, require_extra

if TYPE_CHECKING:
    from inquiro.backends.local.model import Model

DTYPES = ("auto", "float32", "bfloat16", "float16")


class Local(Backend):
    """A Hugging Face chat model, run here. Its weights are fetched and loaded on first use.

    Args:
        model: A name on the Hugging Face Hub, or a folder.
        device: "cpu", "cuda", "cuda:1", "mps" and so on. "auto" takes a GPU if there is one.
        dtype: The arithmetic's precision. "auto" is float32 on a CPU and 16 bits on a GPU.
        seed: Makes sampling, at a temperature above 0, repeatable. None draws afresh each time.
        thinking: False asks a model with optional reasoning, such as Qwen3, to skip it.
        guided: Whether a model whose template has no tools is led through one call and then its
            result. By default, such a model is if it has under a billion parameters.
    """

    on_this_machine = True

    def __init__(
        self,
        model: str | os.PathLike[str] = "Qwen/Qwen3-1.7B",
        *,
        device: str = "auto",
        dtype: str = "auto",
        seed: int | None = 0,
        thinking: bool = True,
        guided: bool | None = None,
    ) -> None:
        require_extra("local", "A local model")
        self.model = os.fspath(model)
        self.device = device
        self.dtype = str(dtype).removeprefix("torch.")
        self.seed = seed
        self.thinking = thinking
        self.guided = guided
        if self.dtype not in DTYPES:
            raise ConfigurationError(f"dtype must be one of {', '.join(DTYPES)}, not {dtype!r}.")
        self._loading = threading.Lock()
        self._loaded: Model | None = None

    def stream(self, request: Request) -> Generator[Delta, None, Reply]:
        with self._loading:
            if self._loaded is None:
                from inquiro.backends.local.loading import load

                self._loaded = load(self.model, self.device, self.dtype, thinking=self.thinking)
        return (yield from self._loaded.reply(request, seed=self.seed, guided=self.guided))
