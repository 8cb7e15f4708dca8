"""A tool that waits for a person. The run pauses, and any process can take it up by its id."""

from pathlib import Path

from inquiro.agent import Agent, Decision
from inquiro.backends import ToolCall
from inquiro.tools import tool


@tool(needs_approval=True)
def log_entry(text: str) -> str:
    """Append a line to the lab log."""
    with Path("lab-log.txt").open("a", encoding="utf-8") as log:
        print(text, file=log)
    return "Logged."


def decide(call: ToolCall) -> Decision:
    reply = input(f"Run {call.name} {call.arguments!r}? Type yes, or a reason not to: ")
    return Decision(approved=reply == "yes", reason=reply)


agent = Agent(tools=[log_entry], record=True)
result = agent.run("Log that the buoy was recalibrated.")
if result.stop_reason == "needs_approval":
    result = agent.run(after=result.run_id, approve=decide)
print(result)
