"""A run as it happens: the answer on stdout, everything else on stderr.

On a terminal, text streams in dimmed, and is wiped once it has been withdrawn or checked.
"""

import os
import shutil
import sys
import unicodedata
from typing import TextIO

from inquiro.agent.cli.figures import save_figures
from inquiro.agent.events import CallFinished, CallStarted, Nudged, Replied, Shortened
from inquiro.agent.result import Result
from inquiro.agent.views import phrases, text
from inquiro.backends.messages import ReasoningDelta, TextDelta, TextReset
from inquiro.base.text import printable

_DIM, _RED, _GREEN, _CYAN = "2", "31", "32", "36"
_NUDGES = {
    "repair": "The draft failed the evidence check; asking the model to repair it.",
    "cut_off": "The reply reached the token limit; asking the model to go on.",
    "empty": "The reply was empty; asking again.",
}


class Terminal:
    def __init__(self, as_json: bool) -> None:
        self._out, self._err, self._as_json = sys.stdout, sys.stderr, as_json
        self._live = _is_terminal(self._err) and _is_terminal(self._out) and not as_json
        self._draft: list[str] = []
        self._thinking = False
        self._announced = ""

    def show(self, event: object) -> None:
        match event:
            case TextDelta(piece) | ReasoningDelta(piece):
                self._stream(piece, thinking=isinstance(event, ReasoningDelta))
            case TextReset() | Replied():
                self._wipe()
            case CallStarted(call):
                self._announced = call.id
                self._note(f"> {phrases.call(call)}", _CYAN)
            case CallFinished(call, _, status):
                if self._announced != call.id:
                    self._note(f"> {phrases.call(call)}", _CYAN)
                self._note(f"  {phrases.finding(event)}", "" if status == "ok" else _RED)
            case Nudged(cause) if cause in _NUDGES:
                self._note(_NUDGES[cause], _DIM)
            case Shortened():
                self._note("Older results were left out to fit the context window.", _DIM)

    def finish(self, result: Result) -> None:
        self._wipe()
        if self._as_json:
            print(result.export("json"), file=self._out, flush=True)
        elif result.answer:
            answer = printable(phrases.marked(result).strip())
            mark = _paint(phrases.UNSUPPORTED, _RED, self._out)
            self._note("")
            print(answer.replace(phrases.UNSUPPORTED, mark), file=self._out, flush=True)
        self._note("")
        if references := text.references(result):
            self._note(f"{references}\n")
        figures = [figure for finished in result.calls for figure in finished.output.figures]
        for path in save_figures(figures, f"{result.run_id}-{len(result.exchanges())}"):
            self._note(f"Plot: {path}")
        sound = result.stop_reason == "answered" and not result.unsupported
        for line in text.closing(result):
            self._note(
                line,
                _RED
                if not sound
                else _GREEN
                if line == phrases.verdict(result) and result.claims
                else "",
            )
        self._note(f"{phrases.spending(result)}, run {result.run_id}", _DIM)
        if result.stop_reason not in ("answered", "refused"):
            more = {"needs_approval": " --yes (or --deny REASON)", "needs_input": ' "YOUR REPLY"'}
            self._note(
                f"To go on: inquiro --continue {result.run_id}{more.get(result.stop_reason, '')}"
            )

    def _stream(self, piece: str, thinking: bool) -> None:
        if not self._live:
            return
        if thinking != self._thinking:
            self._wipe()
        label = "" if self._draft else "(thinking) " if thinking else "(draft) "
        self._draft.append(label + printable(piece).replace("\t", " "))
        self._thinking = thinking
        print(_paint(self._draft[-1], _DIM, self._err), end="", file=self._err, flush=True)

    def _wipe(self) -> None:
        if not self._draft:
            return
        columns, height = shutil.get_terminal_size()
        rows = sum(-(-_width(line) // columns) or 1 for line in "".join(self._draft).split("\n"))
        self._draft.clear()
        if rows < height:
            self._err.write("\r" + "\x1b[A" * (rows - 1) + "\x1b[J")
        else:  # its start has scrolled out of reach
            self._note("\n(end of unchecked text)\n", _DIM)
        self._err.flush()

    def _note(self, line: str, colour: str = "") -> None:
        print(_paint(printable(line), colour, self._err), file=self._err, flush=True)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _paint(words: str, colour: str, stream: TextIO) -> str:
    coloured = colour and _is_terminal(stream) and not os.environ.get("NO_COLOR")
    return f"\x1b[{colour}m{words}\x1b[0m" if coloured else words


def _width(line: str) -> int:
    spacing = (char for char in line if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)
