"""Guesses at the next tokens, from what followed the same ones earlier in the conversation."""

# How many tokens to guess after a repeat of each length. A longer repeat is likelier to go on, and
# a wrong guess costs little, because a pass reads the weights once for all of its tokens.
_GUESSES = {6: 11, 3: 5, 2: 2}


class Drafter:
    def __init__(self, prompt: list[int]) -> None:
        self._tokens: list[int] = []
        self._next: dict[tuple[int, ...], int] = {}  # where each run of tokens last went on
        for token in prompt:
            self.add(token)

    def add(self, token: int) -> None:
        for length in _GUESSES:
            self._next[tuple(self._tokens[-length:])] = len(self._tokens)
        self._tokens.append(token)

    def guess(self) -> list[int]:
        for length, count in _GUESSES.items():
            if start := self._next.get(tuple(self._tokens[-length:])):
                return self._tokens[start : start + count]
        return []
