"""Ways to show a result. Each is a function of the events, and treats all their text as hostile."""

import importlib
from typing import TYPE_CHECKING

from inquiro.base.errors import ConfigurationError

if TYPE_CHECKING:
    from inquiro.agent.result import Result

FORMATS = ("text", "markdown", "json", "bibtex", "mermaid", "notebook", "html")


def export(result: "Result", format: str) -> str:
    if format not in FORMATS:
        raise ConfigurationError(f"There is no format {format!r}. Use: {', '.join(FORMATS)}.")
    text: str = importlib.import_module(f"{__name__}.{format}").render(result)
    return text
