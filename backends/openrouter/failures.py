"""What a provider's error means, and whether to try again."""

import re
from typing import Any

from inquiro.base.errors import ConfigurationError, ContextLengthError, InquiroError, ServiceError
from inquiro.base.settings import redact
from inquiro.base.text import one_line, well_formed

_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|prompt is too long|input is too long", re.I
)
_NO_SUCH_MODEL = re.compile(r"valid model|model.{0,100}(not found|not exist)|unknown model", re.I)
_DAILY_CAP = re.compile(r"per[- ]day|daily", re.I)


class TransientError(ServiceError):
    """Trying again may help, after `wait` seconds if the server named a time."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


def failure(body: Any, status: int = 0, retry_after: str = "") -> InquiroError:
    """The exception for an error object, which may have come inside a response with status 200."""
    error = body if isinstance(body, dict) else {"message": body}
    code = str(error.get("code"))
    status = status or (int(code) if code.isdecimal() else 502)
    metadata = error.get("metadata")
    cause = metadata.get("raw") if isinstance(metadata, dict) else None
    said = error.get("message") or error.get("detail") or "no reason given"
    said = one_line(redact(well_formed(f"{said}: {cause}" if cause else str(said))), 600)
    message = f"The model's server answered {status}: {said}"
    if status == 429 and _DAILY_CAP.search(said):
        return ServiceError(
            f"{message} This is the daily cap on free models (50 requests, or 1,000 once you have "
            "bought 10 credits). Continue tomorrow, or choose a paid or local model."
        )
    if status in (408, 409, 429) or (status >= 500 and not _TOO_LONG.search(said)):
        return TransientError(message, float(retry_after) if retry_after.isdecimal() else None)
    if _TOO_LONG.search(said) or status == 413:
        return ContextLengthError(message)
    if status == 401:
        return ConfigurationError(f"{message} (the API key is missing or wrong)")
    if status == 404 or _NO_SUCH_MODEL.search(said):
        return ConfigurationError(f"{message} (check the model's name and the server's address)")
    return ServiceError(message)
