"""Everything that Inquiro raises on purpose."""

import importlib.util

_EXTRAS = {
    "astro": ("astropy",),
    "local": ("torch", "transformers", "llguidance", "accelerate"),
    "mcp": ("mcp", "jsonschema"),
    "memory": ("onnxruntime", "tokenizers", "huggingface_hub"),
    "netcdf": ("xarray", "netCDF4", "cftime"),
    "plot": ("matplotlib",),
}


class InquiroError(Exception):
    """The root of the tree. The message is written for the user."""


class ConfigurationError(InquiroError):
    """The set-up is wrong (no key, unknown model, missing file), so trying again cannot help."""


class MissingExtraError(ConfigurationError):
    """An optional part is not installed."""


class ServiceError(InquiroError):
    """A model could not reply. Inside a run, this becomes `stop_reason="error"`."""


class ContextLengthError(ServiceError):
    """The conversation does not fit the model's context window."""


class ToolError(InquiroError):
    """A call cannot be answered. Inside a run, the message goes to the model as the result."""


class RecordError(InquiroError):
    """A run record is missing, damaged, in use or cannot be written."""


def has_extra(extra: str) -> bool:
    """Say whether an extra is installed, without paying for its import."""
    return all(map(importlib.util.find_spec, _EXTRAS[extra]))


def require_extra(extra: str, purpose: str) -> None:
    """Raise, with the install command, unless an extra is installed."""
    if not has_extra(extra):
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra. "
            f'In your clone of Inquiro, run: pip install ".[{extra}]"'
        )
