"""How far a run may go."""

from dataclasses import dataclass

from inquiro.base.errors import ConfigurationError

DEFAULT_SECONDS = 600
MAX_QUESTION = 200_000


@dataclass(frozen=True)
class Limits:
    """Each question, and each resumption, starts with the whole allowance.

    Attributes:
        steps: Model turns, wrap-up and repair included.
        cost: US dollars, as far as the server reports them.
        tokens: Input and output together, which bounds a run whose cost is unknown.
        seconds: Not counting waits for a person. Default: 600, or no limit for a local model.
        reply_tokens: The cap on one reply, reasoning included.
        tool_seconds: After this a call is abandoned, unless its tool has its own timeout.
        result_characters: The most of one result that the model sees.
        history_characters: Beyond this, the oldest results are left out of the request.
    """

    steps: int = 10
    cost: float = 1.0
    tokens: int = 500_000
    seconds: float | None = None
    reply_tokens: int = 4096
    tool_seconds: float = 60
    result_characters: int = 20_000
    history_characters: int = 400_000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is None and name == "seconds":
                continue
            if not isinstance(value, int | float) or not (
                value > 0 or (value, name) == (0, "cost")
            ):
                raise ConfigurationError(f"The limit on {name} must be above 0, not {value!r}.")
