"""One call of a tool, in a thread that can be abandoned."""

import contextvars
import re
import threading
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from inquiro.agent import workers
from inquiro.agent.events import CallFinished
from inquiro.agent.window import abridge
from inquiro.backends.messages import ToolCall
from inquiro.base.errors import InquiroError
from inquiro.base.settings import redact
from inquiro.base.text import well_formed
from inquiro.tools.builtin import is_builtin
from inquiro.tools.output import Json, Output
from inquiro.tools.tool import Tool

if TYPE_CHECKING:
    import asyncio

UNKNOWN_OUTCOME = "Outcome unknown: it may or may not have taken effect. Check before repeating it."
_HOST = re.compile(r"https?://([\w.-]+)")


class Job:
    """Starts at once. The thread is a daemon, so a tool that hangs cannot block exit."""

    def __init__(
        self,
        call: ToolCall,
        tool: Tool,
        parsed: Json,
        deadline: float,
        event_loop: "asyncio.AbstractEventLoop | None" = None,
    ) -> None:
        self.call, self._tool, self._deadline = call, tool, deadline
        self._start = time.monotonic()
        self._running = threading.Lock()
        self._running.acquire()
        workers.start(partial(contextvars.copy_context().run, self._work, parsed, event_loop))

    def result(self, characters: int) -> CallFinished:
        """Wait until the deadline at most. The model gets no more than so many characters."""
        wait = min(max(self._deadline - time.monotonic(), 0), threading.TIMEOUT_MAX)
        if not self._running.acquire(timeout=wait):
            seconds = self._deadline - self._start
            text = f"Error: timed out after {seconds:.3g} seconds."
            text += "" if self._tool.read_only else f" {UNKNOWN_OUTCOME}"
            return CallFinished(self.call, Output(text), "skipped", seconds)
        # Redacted before it is cut, since half a key would no longer be recognised.
        output = scrub(self._output)
        if len(output.text) > characters:
            text = abridge(output.text, characters, "Make a narrower call to see them.")
            output = replace(output, text=text)
        if self._status == "ok" and self._has_outside_urls(output.text):
            output = replace(output, outside=True)
        return CallFinished(self.call, output, self._status, self._seconds)

    def _work(self, parsed: Json, event_loop: "asyncio.AbstractEventLoop | None") -> None:
        self._status: Literal["ok", "error"] = "ok"
        try:
            self._output = self._tool.run(parsed, event_loop)
        except BaseException as error:  # even sys.exit() is only this call's failure
            self._output, self._status = failed(error), "error"
        finally:
            self._seconds = round(time.monotonic() - self._start, 3)
            self._running.release()

    def _has_outside_urls(self, text: str) -> bool:
        hosts = set(_HOST.findall(text))
        echoed = any(host.lower() in self.call.arguments.lower() for host in hosts)
        return bool(hosts) and not echoed and not is_builtin(self._tool)


def failed(error: BaseException) -> Output:
    kind = "" if isinstance(error, InquiroError) else f"{type(error).__name__}: "
    return Output(f"Error: {kind}{error}")


def scrub(value: Any) -> Any:
    """JSON, or a dataclass of it, with every string well formed and free of keys."""
    if isinstance(value, str):
        return redact(well_formed(value))
    if not value or isinstance(value, int | float):
        return value
    if isinstance(value, dict):
        return {scrub(key): scrub(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(scrub, value))
    return type(value)(**{name: scrub(item) for name, item in vars(value).items()})
