"""Objects that a configuration names by `_target_`."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import msgspec

from cemt.errors import InputError


def build(spec: Mapping[str, Any], kind: Any, where: str) -> Any:
    """Call the class `spec["_target_"]`, a subclass of `kind`, with the other keys. A misspelt key is an error."""
    if not isinstance(spec, Mapping) or not isinstance(spec.get("_target_"), str):
        raise InputError(f"{where} needs a _target_ that names a class, not {spec!r}")
    module, _, name = spec["_target_"].rpartition(".")
    try:
        target = getattr(import_module(module), name)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{where}: cannot import {spec['_target_']} ({error}); is it on PYTHONPATH?") from None
    if not (isinstance(target, type) and issubclass(target, kind)):
        raise InputError(f"{where}: {spec['_target_']} is not a subclass of {kind.__name__}")
    if undefined := sorted(getattr(target, "__abstractmethods__", ())):
        raise InputError(f"{where}: {name} does not define {', '.join(undefined)}")

    parameters = inspect.signature(target).parameters
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    arguments = {key: value for key, value in spec.items() if key != "_target_"}
    for key, value in arguments.items():
        if key not in parameters and not open_ended:
            raise InputError(f"{where}.{key} is not a setting of {name}, which has: {', '.join(parameters) or 'none'}")
        if module.startswith("cemt."):
            try:
                arguments[key] = msgspec.convert(value, parameters[key].annotation)
            except msgspec.ValidationError as error:
                raise InputError(f"{where}.{key} is {value!r}: {error}") from None
    for key, p in parameters.items():
        if key not in arguments and p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL):
            raise InputError(f"{where}.{key} is missing, and {name} has no default for it")
    return target(**arguments)
