"""Objects that a configuration names by `_target_`."""

import inspect
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

import msgspec

from cemt.errors import InputError, did_you_mean


def locate(spec: Any, where: str) -> Any:
    """The object that `spec["_target_"]` names."""
    if not isinstance(spec, Mapping) or not isinstance(spec.get("_target_"), str):
        raise InputError(f"{where} needs a _target_ that names a class or a function, not {spec!r}")
    module, _, name = spec["_target_"].rpartition(".")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{where}: cannot import {spec['_target_']} ({error}); is it on PYTHONPATH?") from None


def typed(value: Any, annotation: Any, where: str) -> Any:
    """A setting as its annotation's type, within any bounds that the annotation has."""
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        raise InputError(f"{where} is {value!r}: {error}") from None


def arguments(target: Callable[..., Any], spec: Mapping[str, Any], where: str, skip: int = 0) -> dict[str, Any]:
    """The other keys of `spec`, checked against what `target` takes after its first `skip` arguments."""
    parameters, name = dict(list(inspect.signature(target).parameters.items())[skip:]), target.__name__
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    given = {key: value for key, value in spec.items() if key != "_target_"}
    for key, value in given.items():
        if key not in parameters and not open_ended:
            known = f"{', '.join(parameters) or 'none'}{did_you_mean(key, parameters)}"
            raise InputError(f"{where}.{key} is not a setting of {name}, which has: {known}")
        if target.__module__.startswith("cemt."):
            given[key] = typed(value, parameters[key].annotation, f"{where}.{key}")
    for key, p in parameters.items():
        if key not in given and p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL):
            raise InputError(f"{where}.{key} is missing, and {name} has no default for it")
    return given


def build(spec: Mapping[str, Any], kind: Any, where: str, *first: Any) -> Any:
    """Call the class that `spec` names, a subclass of `kind`, with `first` and the other keys."""
    target = locate(spec, where)
    if not (isinstance(target, type) and issubclass(target, kind)):
        raise InputError(f"{where}: {spec['_target_']} is not a subclass of {kind.__name__}")
    if undefined := sorted(getattr(target, "__abstractmethods__", ())):
        raise InputError(f"{where}: {target.__name__} does not define {', '.join(undefined)}")
    return target(*first, **arguments(target, spec, where, len(first)))
