"""Two of your own functions, and a question that needs both."""

from inquiro.agent import Agent
from inquiro.tools import tool

STATIONS = {"north pier": 6001, "south pier": 6002}


@tool(read_only=True)
def station_code(name: str) -> int:
    """Look up a tide station's code.

    Args:
        name: "north pier" or "south pier".
    """
    return STATIONS[name.lower()]


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


print(Agent(tools=[station_code, add]).run("What is the north pier's code, plus 20?"))
