"""From a model's name to its backend."""

from inquiro import backends
from inquiro.backends.backend import Backend
from inquiro.base import settings


def choose_backend(model: str | None = None, *, private: bool = False) -> Backend:
    """`local` and `local:NAME_OR_FOLDER` run here; any other name is the server's."""
    model = model or settings.model_name()
    prefix, _, name = (model or "").partition(":")
    if prefix == "local":
        return backends.Local(name) if name else backends.Local()
    return backends.OpenRouter(model, private=private)
