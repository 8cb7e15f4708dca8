"""An outside tool's arguments, which come as a JSON Schema."""

from itertools import islice

from jsonschema import Draft202012Validator, SchemaError, validators
from referencing import Registry

from inquiro.base.errors import ToolError
from inquiro.base.text import one_line
from inquiro.tools.context import Context
from inquiro.tools.output import Json
from inquiro.tools.schema import flatten


class SchemaArguments:
    def __init__(self, description: str, schema: Json) -> None:
        self.description = one_line(description, 2000)
        kind = validators.validator_for(schema, Draft202012Validator)
        try:
            kind.check_schema(schema)
        except SchemaError:  # one bad schema should not cost the user a server's other tools
            self.schema, self._validator = flatten({}), kind({})
        else:
            # With a registry of its own, the validator fetches no reference over the network.
            self.schema, self._validator = flatten(schema), kind(schema, registry=Registry())

    def parse(self, given: Json, context: Context) -> Json:
        # The model is shown no nullable types, so a null is its way of leaving an argument out.
        required = self.schema.get("required", ())
        given = {
            name: value for name, value in given.items() if value is not None or name in required
        }
        if problems := list(islice(self._validator.iter_errors(given), 8)):
            said = (f"{p.json_path}: {one_line(p.message, 200)}".lstrip("$.: ") for p in problems)
            raise ToolError(f"Invalid arguments: {'; '.join(said)}.")
        return given
