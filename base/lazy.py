"""Exports that are imported on first use, which keeps short commands quick."""

import importlib
from collections.abc import Callable


def lazy_exports(package: str, names_by_module: dict[str, str]) -> Callable[[str], object]:
    """A `__getattr__` for a package, given each submodule's space-separated names."""
    modules = {name: module for module, names in names_by_module.items() for name in names.split()}

    def get(name: str) -> object:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{package}.{modules[name]}"), name)

    return get
