"""The usual `mcpServers` JSON."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from inquiro.base import settings
from inquiro.base.errors import ConfigurationError
from inquiro.tools.attachments import PathLike
from inquiro.tools.schema import explain

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile("key|token|secret|password|authorization", re.IGNORECASE)


class ServerConfig(BaseModel):
    """Fields that other hosts keep in the same file are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    type: Literal["stdio", "http", "streamable-http", "streamableHttp"] | None = None
    disabled: bool = False
    trust: bool = Field(default=False, strict=True)

    @field_validator("command", "args", "env", "cwd", "url", "headers")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: _secret(name, cls._expand(item)) for name, item in value.items()}
        if isinstance(value, list):
            return [cls._expand(item) for item in value]
        return value and _VARIABLE.sub(_variable, value)

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('give either "command" or "url"')
        return self


class _Config(BaseModel):
    servers: dict[str, ServerConfig] = Field(alias="mcpServers")


def read_config(config: PathLike | Mapping[str, Any]) -> dict[str, ServerConfig]:
    try:
        if isinstance(config, Mapping):
            parsed = _Config.model_validate(config)
        else:
            parsed = _Config.model_validate_json(Path(config).read_text("utf-8-sig"))
    except (OSError, UnicodeError) as error:
        raise ConfigurationError(f"Cannot read the MCP configuration {config}: {error}") from None
    except ValidationError as error:
        raise ConfigurationError(f"The MCP configuration is wrong: {explain(error)}") from None
    return {name: server for name, server in parsed.servers.items() if not server.disabled}


def _variable(match: re.Match[str]) -> str:
    name, default = match.groups()
    if name in settings.KEY_NAMES:
        raise ValueError(f"Inquiro does not hand its own {name} to a server")
    if (value := os.environ.get(name, default)) is None:
        raise ValueError(f"the environment variable {name} is not set")
    return _secret(name, value)


def _secret(name: str, value: str) -> str:
    if _SECRET_NAME.search(name):
        settings.keep_secret(value.rpartition(" ")[2])  # less any "Bearer"
    return value
