"""A tool's arguments: their JSON Schema for the model, and their validation."""

import inspect
import typing
from collections.abc import Callable
from typing import Any, Protocol

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from inquiro.base.errors import ConfigurationError, ToolError
from inquiro.tools.context import Context
from inquiro.tools.output import Json

# Keywords that cost tokens, or that some provider rejects. Validation still enforces them.
_DROPPED = frozenset(
    {"$schema", "$defs", "definitions", "title", "examples", "discriminator", "exclusiveMinimum"}
    | {"exclusiveMaximum", "format", "uniqueItems"}
)


class Arguments(Protocol):
    description: str
    schema: Json

    def parse(self, given: Json, context: Context) -> Json:
        """The function's keyword arguments. Raises a `ToolError` that says what to correct."""


class Signature:
    """Arguments taken from a function's annotations and docstring.

    A function whose only parameter is a Pydantic model takes that model's fields as its arguments.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        from docstring_parser import parse

        doc = parse(inspect.getdoc(function) or "")
        notes = {note.arg_name: " ".join((note.description or "").split()) for note in doc.params}
        try:
            every = inspect.signature(function, eval_str=True).parameters.values()
            self._contexts = [p.name for p in every if p.annotation is Context]
            parameters = [p for p in every if p.name not in self._contexts]
            self._model, self._whole = _model_of(parameters, notes)
            self.schema = flatten(self._model.model_json_schema())
        except Exception as error:
            cause = str(error).splitlines()[0]
            raise ConfigurationError(f"{function!r} cannot be a tool: {cause}") from error
        model_doc = self.schema.pop("description", "")
        self.description = " ".join((doc.description or model_doc).split())

    def parse(self, given: Json, context: Context) -> Json:
        try:
            parsed = self._model.model_validate(given, extra="forbid")
        except ValidationError as error:
            names = ", ".join(self.schema["properties"]) or "none"
            raise ToolError(f"Invalid arguments: {explain(error)}. It takes: {names}.") from None
        if self._whole:
            values: Json = {self._whole: parsed}
        else:
            values = {name.removeprefix("p_"): value for name, value in vars(parsed).items()}
        return values | dict.fromkeys(self._contexts, context)


def _model_of(
    parameters: list[inspect.Parameter], notes: dict[str, str]
) -> tuple[type[BaseModel], str]:
    """The model that validates these parameters, and the parameter that takes it whole, if any."""
    first = parameters[0].annotation if len(parameters) == 1 else None
    if (
        typing.get_origin(first) is None
        and isinstance(first, type)
        and issubclass(first, BaseModel)
    ):
        return first, parameters[0].name
    fields: Json = {}
    for p in parameters:
        if p.kind is p.POSITIONAL_ONLY:
            raise TypeError(f"the parameter {p.name} must accept a keyword")
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            note: Json = {"description": notes[p.name]} if notes.get(p.name) else {}
            # The alias frees names that Pydantic reserves, such as `json` and `schema`.
            field = Field(... if p.default is p.empty else p.default, alias=p.name, **note)
            fields[f"p_{p.name}"] = (Any if p.annotation is p.empty else p.annotation, field)
    config = ConfigDict(coerce_numbers_to_str=True)
    return create_model("Arguments", __config__=config, **fields), ""


def explain(error: ValidationError) -> str:
    """A validation error, short and specific enough for a model to correct."""
    problems = error.errors(include_url=False)
    return "; ".join(
        f"{'.'.join(map(str, p['loc']))}: {p['msg']}".lstrip(": ") for p in problems[:8]
    )


def flatten(schema: Json) -> Json:
    """The schema in the subset that every provider accepts: no references, no nullable unions."""

    def visit(node: Any, inside: frozenset[str]) -> Json:
        if not isinstance(node, dict):
            return {}
        if reference := node.get("$ref"):
            rest = {key: value for key, value in node.items() if key != "$ref"}
            if reference in inside:  # a recursive type cannot be written out
                return {"type": "object"}
            return visit(_resolve(reference, schema) | rest, inside | {reference})
        flat: Json = {}
        for key, value in node.items():
            if key == "properties":
                flat[key] = {name: visit(item, inside) for name, item in value.items()}
            elif key in ("anyOf", "oneOf"):
                options = [visit(item, inside) for item in value if item != {"type": "null"}]
                flat = (options[0] if len(options) == 1 else {"anyOf": options}) | flat
            elif key == "allOf":
                flat[key] = [visit(item, inside) for item in value]
            elif key == "prefixItems":
                options = [visit(item, inside) for item in value]
                alike = all(option == options[0] for option in options)
                flat["items"] = options[0] if alike else {"anyOf": options}
            elif key in ("items", "additionalProperties"):
                if isinstance(value, dict) or key == "items":
                    flat[key] = visit(value, inside)
            elif key == "const":
                flat["enum"] = [value]
            elif key not in _DROPPED and (key, value) != ("default", None):
                flat[key] = value
        return flat

    root = {k: v for k, v in visit(schema, frozenset()).items() if k not in ("anyOf", "allOf")}
    return {"type": "object", "properties": {}} | root


def _resolve(reference: str, schema: Json) -> Json:
    node: Any = schema if reference.startswith("#") else {}
    for key in reference.split("/")[1:]:
        node = node.get(key, {}) if isinstance(node, dict) else {}
    return node if isinstance(node, dict) else {}
