"""What a server offers, as functions that return an `Output`."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from mcp import types

from inquiro.base.errors import ToolError
from inquiro.tools.mcp.connection import Connection
from inquiro.tools.output import Figure, Json, Output


class Offerings:
    def __init__(self, connection: Connection, seconds: float) -> None:
        self._server, self._seconds = connection, seconds

    def call(self, name: str, /, **arguments: Any) -> Output:
        result = self._server.request(lambda c: c.call_tool(name, arguments), self._seconds)
        data = result.structured_content
        text = _text(result.content) or ("" if data is None else json.dumps(data))
        if result.is_error:
            raise ToolError(text)
        images = [block for block in result.content if isinstance(block, types.ImageContent)]
        figures = [Figure(name, image.data) for image in images if image.mime_type == "image/png"]
        return Output(text, data, figures=tuple(figures))

    def read_resource(self, uri: str = "") -> Output:
        """Read one of this server's resources or, with no URI, list them."""
        if uri:
            result = self._server.request(lambda c: c.read_resource(uri), self._seconds)
            return Output(_text(result.contents))
        lines = [f"{r.uri}: {r.description or r.name}" for r in self._listing("resources")]
        with suppress(ToolError):  # many servers have resources and no templates
            templates = self._listing("resource_templates")
            lines += [f"{t.uri_template}: {t.description or t.name}" for t in templates]
        return Output("\n".join(lines) or "The server lists no resources.")

    def get_prompt(self, name: str = "", arguments: Json | None = None) -> Output:
        """Fill in one of this server's prompts or, with no name, list them and their arguments."""
        if name:
            given = {key: str(value) for key, value in (arguments or {}).items()}
            result = self._server.request(lambda c: c.get_prompt(name, given), self._seconds)
            return Output(_text(message.content for message in result.messages), evidence="")
        lines = [
            f"{p.name}({', '.join(a.name for a in p.arguments or ())}): {p.description or ''}"
            for p in self._listing("prompts")
        ]
        return Output("\n".join(lines) or "The server lists no prompts.", evidence="")

    def _listing(self, kind: str) -> list[Any]:
        return self._server.listing(kind, self._seconds)


def _text(blocks: Iterable[Any]) -> str:
    def one(block: Any) -> str:
        block = getattr(block, "resource", block)
        if isinstance(block, types.ResourceLink):
            return f"Resource: {block.uri}"
        kind = getattr(block, "mime_type", None) or "binary"
        return str(getattr(block, "text", f"[{kind} content, not shown]"))

    return "\n".join(map(one, blocks))
