"""A function that a model can call."""

import inspect
import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from inquiro.base.errors import ConfigurationError
from inquiro.tools.context import Context
from inquiro.tools.output import Json, Output

if TYPE_CHECKING:
    import asyncio

    from inquiro.tools.schema import Arguments

LEGAL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Options(TypedDict, total=False):
    name: str
    read_only: bool
    needs_approval: bool
    replayable: bool
    timeout: float
    applies: Callable[[Context], bool]


@dataclass(frozen=True, eq=False)
class Tool:
    """Made by `tool`. Calling it calls the function, unchanged.

    Attributes:
        read_only: It changes nothing, so it may run early, beside other calls, and twice.
        needs_approval: Each call waits for a person.
        replayable: It is read-only and needs only its arguments and the attached data, so replay
            and exported notebooks compute it again.
        timeout: Seconds before a call is abandoned, in place of `Limits.tool_seconds`.
        applies: Whether to offer it, given what is attached.
        declared: Arguments that come from elsewhere than the function's signature.
    """

    function: Callable[..., Any]
    name: str
    read_only: bool = False
    needs_approval: bool = False
    replayable: bool = False
    timeout: float | None = None
    applies: Callable[[Context], bool] = lambda _: True
    declared: "Arguments | None" = None

    def __post_init__(self) -> None:
        if not LEGAL_NAME.fullmatch(self.name):
            raise ConfigurationError(
                f"{self.name!r} cannot name a tool: use up to 64 ASCII letters, digits, _ and -, "
                "as in tool(function, name=...)."
            )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @cached_property
    def arguments(self) -> "Arguments":
        from inquiro.tools.schema import Signature

        return self.declared or Signature(self.function)

    def run(self, parsed: Json, event_loop: "asyncio.AbstractEventLoop | None" = None) -> Output:
        """Call the function with what `arguments.parse` returned, from a thread with no event loop.

        An async function runs on `event_loop`, to which its clients and locks may be tied, or else
        on a loop of its own.
        """
        value = self.function(**parsed)
        if inspect.iscoroutine(value):
            import asyncio

            if event_loop:
                value = asyncio.run_coroutine_threadsafe(value, event_loop).result()
            else:
                value = asyncio.run(value)
        if isinstance(value, str):
            return Output(value)
        if isinstance(value, Output):
            return replace(value, data=as_json(value.data))
        data = as_json(value)
        return Output(data if isinstance(data, str) else json.dumps(data, ensure_ascii=False), data)


@overload
def tool(function: Callable[..., Any], /, **options: Unpack[Options]) -> Tool: ...
@overload
def tool(**options: Unpack[Options]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None, /, **options: Unpack[Options]
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Make a typed function a tool: `@tool`, or with `Tool`'s options, `@tool(read_only=True)`."""
    if function is None:
        return partial(tool, **options)
    if isinstance(function, Tool):
        return replace(function, **options)
    if not callable(function):
        raise ConfigurationError(f"A tool must be a function, not {function!r}.")
    named = function.func if isinstance(function, partial) else function
    options.setdefault("name", getattr(named, "__name__", type(named).__name__))
    return Tool(function, **options)


def as_json(value: Any) -> Any:
    """Any value as strict JSON, in which NaN and infinity become null."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays
        return as_json(value.tolist())
    if hasattr(value, "columns") and hasattr(value, "to_dict"):  # str() would hide rows and digits
        return as_json(value.to_dict())
    from pydantic_core import to_jsonable_python

    return as_json(to_jsonable_python(value, bytes_mode="base64", serialize_unknown=True))
