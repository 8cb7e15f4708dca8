"""The one operation that a model must offer."""

from abc import ABC, abstractmethod
from collections.abc import Generator

from inquiro.backends.messages import Delta, Reply, Request, UserMessage


class Backend(ABC):
    """A model. One instance serves many threads at once."""

    model: str
    on_this_machine = False  # such a model is slow and costs nothing, so runs get no time limit

    @abstractmethod
    def stream(self, request: Request) -> Generator[Delta, None, Reply]:
        """Yield the reply's pieces as they come, then return it whole.

        The `TextDelta`s since the last `TextReset` add up to the reply's text.

        Raises:
            ConfigurationError: The key or the model is wrong.
            ContextLengthError: The request does not fit the context window.
            ServiceError: Anything else, once retries or the request's deadline have run out.
        """

    def generate(
        self, prompt: str, *, system: str = "", temperature: float = 0.0, max_tokens: int = 4096
    ) -> Reply:
        """Reply to one prompt, with no tools and no evidence check."""
        request = Request(
            [UserMessage(prompt)], system, temperature=temperature, max_tokens=max_tokens
        )
        pieces = self.stream(request)
        while True:
            try:
                next(pieces)
            except StopIteration as end:
                reply: Reply = end.value
                return reply
