"""Playing a record again, with no key and no network, to see whether its numbers still hold."""

import math
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from inquiro.agent import provenance
from inquiro.agent.events import CallFinished, FileStamp, Finished, Started
from inquiro.agent.jobs import Job, failed
from inquiro.agent.limits import Limits
from inquiro.agent.result import Result
from inquiro.agent.review import check
from inquiro.agent.transcript import Transcript
from inquiro.base.errors import InquiroError
from inquiro.base.text import one_line, shared_start
from inquiro.tools.attachments import Attachment, Files, attach
from inquiro.tools.builtin import BUILTIN, builtin
from inquiro.tools.context import Context
from inquiro.tools.registry import Registry

_TOLERANCE = 1e-9  # relative; sums differ in their last bits from one machine to the next


@dataclass
class Replay:
    recomputed: int = 0  # calls that ran again
    played: int = 0  # calls whose recorded results were taken as they are
    claims: int = 0
    unsupported: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)


def replay(run: Result | str | os.PathLike[str], files: Files = ()) -> Replay:
    """Recompute the run's local, read-only, built-in calls, and check its answers again.

    Nothing else is run. The only files read are `files` and, if this installation wrote the record,
    those that it names.
    """
    result = run if isinstance(run, Result) else Result.load(run)
    report, given = Replay(), attach(files)
    with Context() as context:
        transcript = Transcript(context)
        for event in result.events:
            if isinstance(event, Started):
                own = result.path is None or provenance.is_own(event)
                found = [_find(file, given, own, report) for file in event.files]
                context.close()  # what was read from the earlier files may not be reused
                context.files, limits = tuple(filter(None, found)), _limits(event)
            elif isinstance(event, CallFinished) and can_recompute(event, transcript.started):
                event = _recompute(event, transcript, limits, report)
            elif isinstance(event, CallFinished):
                report.played += 1
            elif isinstance(event, Finished):
                _recheck(event, transcript, report)
            transcript.add(event)
    report.differences = list(dict.fromkeys(report.differences))
    return report


def can_recompute(event: CallFinished, started: Started) -> bool:
    name = event.call.name
    ours = name in BUILTIN and name in started.builtin
    return ours and event.status == "ok" and builtin(name).replayable


def _find(
    file: FileStamp, given: tuple[Attachment, ...], own: bool, report: Replay
) -> Attachment | None:
    same = [a for a in given if file.sha256 and provenance.stamp(a, True).sha256 == file.sha256]
    candidates = same or [a for a in given if file.label == a.label or file.name == a.name]
    if not candidates and own and file.path and Path(file.path).is_file():
        candidates = list(attach(file.path))
    if not candidates:
        report.differences.append(f"{file.label} is missing; attach it with -f")
        return None
    digest = provenance.stamp(candidates[0], hashed=True).sha256
    if file.sha256 and digest != file.sha256:
        change = f"SHA-256 {file.sha256[:12]}… is now {digest[:12]}…"
        report.differences.append(f"{file.label} has changed: {change}")
    return replace(candidates[0], name=file.name, label=file.label)


def _limits(started: Started) -> Limits:
    """The default limits, which a record cannot raise, but the recorded size of a result."""
    try:
        return Limits(result_characters=int(started.settings["limits"]["result_characters"]))
    except (LookupError, TypeError, ValueError, OverflowError):
        return Limits()


def _recompute(
    recorded: CallFinished, transcript: Transcript, limits: Limits, report: Replay
) -> CallFinished:
    call, number = recorded.call, transcript.settled + 1
    deadline = time.monotonic() + (builtin(call.name).timeout or limits.tool_seconds)
    context = transcript.context.for_call(number, deadline)
    try:
        prepared = Registry([call.name]).prepare(call.name, call.arguments, context)
        fresh = Job(call, *prepared, deadline).result(limits.result_characters)
    except InquiroError as error:
        fresh = CallFinished(call, failed(error), "error")
    then, now = recorded.output, fresh.output
    if fresh.status != "ok":
        changes = [f"it no longer runs. {now.text}"]
    else:
        changes = list(_changes("data", then.data, now.data)) or _reworded(then.text, now.text)
        changes = changes or _reworded(recorded.finding, fresh.finding)
    report.recomputed += 1
    report.differences += [f"call {number} ({call.name}): {change}" for change in changes]
    return fresh


def _recheck(ending: Finished, transcript: Transcript, report: Replay) -> None:
    claims = check(transcript)
    report.claims += len(claims)
    report.unsupported += [claim.text for claim in claims if not claim.supported]
    if ending.answer != transcript.draft:
        report.differences.append("the recorded answer is not what the model wrote")
    then = {(claim.start, claim.text): claim.supported for claim in ending.claims}
    for claim in claims:
        if claim.supported != then.get((claim.start, claim.text), True):
            now = "is now supported" if claim.supported else "is no longer supported"
            report.differences.append(f"the claim {one_line(claim.text, 80)} {now}")


def _changes(path: str, then: Any, now: Any) -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then:
            yield from _changes(f"{path}.{key}", then[key], now.get(key))
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for index, pair in enumerate(zip(then, now, strict=True)):
            yield from _changes(f"{path}[{index}]", *pair)
    elif then != now:
        floats = isinstance(then, float) and isinstance(now, float)
        if not (floats and math.isclose(then, now, rel_tol=_TOLERANCE)):
            yield f"{path} was {one_line(repr(then), 80)}, and is now {one_line(repr(now), 80)}"


def _reworded(then: str, now: str) -> list[str]:
    if then == now:
        return []
    start = max(0, shared_start(then, now) - 30)
    return [f"it said {one_line(then[start:], 100)!r}, and now says {one_line(now[start:], 100)!r}"]
