"""Modules that are imported only when they are first used. Most commands are short."""

from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any


class Deferred:
    """Stands in for the module of this name."""

    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def _module(self) -> ModuleType:
        return import_module(self._name)

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):  # the import system asks for these
            raise AttributeError(attribute)
        return getattr(self._module, attribute)


def modules(package: str, *names: str) -> list[Any]:
    return [Deferred(f"{package}.{name}") for name in names]
