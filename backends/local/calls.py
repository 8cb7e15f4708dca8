"""How a model writes a call, and the grammar that holds it to that form."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from llguidance import LLMatcher

from inquiro.backends.local.vocabulary import Vocabulary
from inquiro.backends.messages import Json

ANY_OBJECT: Json = {"type": "object"}
# Fixed spacing leaves the model fewer choices, and no way to write white space for ever.
_STYLE: Json = {
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
    "lenient": True,
}


@dataclass(frozen=True)
class CallFormat:
    """A call is written as: head, the tool's name, middle, its arguments in JSON, tail."""

    head: str
    middle: str
    tail: str

    @property
    def opener(self) -> str:
        """What tells a call from text: the tag that starts the head, or else the whole head."""
        tag = re.match(r"<[^<>]+>|\[\w+\]", self.head)
        return tag[0] if tag else self.head

    def write(self, name: str, arguments: str) -> str:
        return f"{self.head}{name}{self.middle}{arguments}{self.tail}"

    def read(self, body: str) -> tuple[str, str]:
        """The name and the arguments, from what the grammar let follow the opener."""
        name, _, rest = body.lstrip().removeprefix(self._lead).partition(self.middle)
        return name, rest.removesuffix(self.tail)

    def matcher(self, schemas: Mapping[str, Json], vocabulary: Vocabulary) -> LLMatcher:
        """The grammar of what follows the opener, for tools with these names and parameters."""
        lead, middle, tail = (_literal(t, vocabulary) for t in (self._lead, self.middle, self.tail))
        calls = [f"{json.dumps(name)} {middle} arguments_{n}" for n, name in enumerate(schemas)]
        space = r"/\s{0,2}/" if self.opener != self.head else ""
        rules = [
            f"start: {space} {lead} ({' | '.join(calls)}) {tail}",
            *(f"arguments_{n}: {_json(schema)}" for n, schema in enumerate(schemas.values())),
        ]
        return LLMatcher(vocabulary.for_grammars, "\n".join(rules), log_level=0)

    @property
    def _lead(self) -> str:
        return self.head.removeprefix(self.opener).lstrip()


# For models with no format of their own: the one that most of them have met in training.
COMMON_FORMAT = CallFormat('<tool_call>\n{"name": "', '", "arguments": ', "}\n</tool_call>")


def _literal(markup: str, vocabulary: Vocabulary) -> str:
    def symbol(piece: str) -> str:
        token = vocabulary.controls.get(piece)
        if token is not None and vocabulary.for_grammars.is_special_token(token):
            return f"<[{token}]>"
        return json.dumps(piece, ensure_ascii=False)

    return " ".join(map(symbol, vocabulary.split(markup)))


def _json(schema: Json) -> str:
    """A schema that llguidance cannot compile is still enforced when the call is validated."""
    rule = f"%json {json.dumps(schema | {'x-guidance': _STYLE})}"
    failed, _ = LLMatcher.validate_grammar_with_warnings(f"start: {rule}")
    return _json(ANY_OBJECT) if failed and schema != ANY_OBJECT else rule
