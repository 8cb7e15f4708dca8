"""Whether a reply without calls can stand as the answer."""

from dataclasses import replace

from inquiro.agent import prompts, typed
from inquiro.agent.events import Finished, Nudged
from inquiro.agent.evidence.claim import Claim
from inquiro.agent.run import Run
from inquiro.agent.transcript import Transcript

_SECOND_CHANCES = 2


def review(run: Run) -> Finished | Nudged:
    """The ending, or a note that asks the model for another turn."""
    transcript, reply = run.transcript, run.transcript.last.reply
    limit = run.limit_reached()
    if reply.finish == "refused":
        return Finished("refused", "The model or its provider refused.")
    if reply.finish == "length":
        cut_off = Finished("cut_off", "The answer was cut off by the token limit.")
        return cut_off if limit else prompts.nudge("cut_off")
    if transcript.wrapped_up:
        return limit or prompts.nudge("resume")
    if not reply.text.strip():
        if transcript.nudges["empty"] >= _SECOND_CHANCES:
            return Finished("error", "The model keeps replying with nothing.")
        return limit or prompts.nudge("empty")
    if run.output and (problem := typed.problem(run.output, transcript.draft)):
        if transcript.nudges["format"] >= _SECOND_CHANCES:
            return Finished("error", f"The answer does not fit {run.output.__name__}: {problem}")
        return limit or prompts.nudge("format", problem)
    claims = check(transcript)
    failed = [claim for claim in claims if not claim.supported]
    if failed and not limit and not transcript.nudges["repair"]:
        return prompts.repair(failed)
    return Finished("answered", answer=transcript.draft, claims=claims)


def conclude(ending: Finished, transcript: Transcript) -> Finished:
    """However a run ends, whatever text it has is shown checked."""
    if ending.stop_reason == "answered":
        return ending
    return replace(ending, answer=transcript.draft, claims=check(transcript))


def check(transcript: Transcript) -> tuple[Claim, ...]:
    if not transcript.started.tools or not transcript.draft:
        return ()
    from inquiro.agent.evidence.gather import check_conversation

    return check_conversation(transcript.draft, transcript.events)
