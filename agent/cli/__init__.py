"""The `inquiro` command. Each form's module is imported only when it is used."""

import importlib
import io
import os
import sys
from collections.abc import Sequence

from inquiro.agent.cli.arguments import parse
from inquiro.base.errors import ConfigurationError, InquiroError, RecordError
from inquiro.base.settings import redact
from inquiro.base.text import printable


def main(argv: Sequence[str] | None = None) -> int:
    """Return 0 for an answer, 1 for any other ending or a failed tool, 2 for a mistake in use."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would otherwise give a pipe cp1252
            stream.reconfigure(encoding="utf-8", errors="replace")
    command, options = parse(sys.argv[1:] if argv is None else argv)
    try:
        status: int = importlib.import_module(f"{__name__}.{command}").main(options)
        sys.stdout.flush()
        return status
    except InquiroError as error:
        print(f"inquiro: {printable(redact(str(error)))}", file=sys.stderr)
        return 2 if isinstance(error, ConfigurationError | RecordError) else 1
    except KeyboardInterrupt:
        return 1
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
