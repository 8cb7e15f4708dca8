"""The tool through which the model asks the user."""

from inquiro.base.errors import ToolError
from inquiro.tools.tool import tool


@tool
def ask_user(question: str) -> str:
    """Ask the user for something that you need and no other tool can find."""
    # In a run, the loop settles this call with the user's reply, so the body is never reached.
    raise ToolError("ask_user works only inside a run.")
