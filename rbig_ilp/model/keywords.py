"""Deriving the explicit keywords of a public function from its option objects."""

import inspect
import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from functools import wraps
from typing import Any, TypeVar

ReturnType = TypeVar("ReturnType")

_PARAMETERS_SECTION = re.compile(r"^Parameters\n-+\n(.*?)(?=\n\n|\Z)", re.MULTILINE | re.DOTALL)


def expand_option_keywords(function: Callable[..., ReturnType]) -> Callable[..., ReturnType]:
    """Give `function` one keyword per field of each parameter whose default is a dataclass instance.

    With `solve_options: SolveOptions = SolveOptions()`, a caller may pass `time_limit=10`, or the object, or both.
    The keywords appear in the signature, and their descriptions in the docstring's Parameters section. A parameter
    of `function` takes precedence over a field of the same name.
    """
    signature = inspect.signature(function)
    defaults = {
        name: parameter.default for name, parameter in signature.parameters.items() if is_dataclass(parameter.default)
    }
    keyword_owners = {
        field.name: name
        for name, default in defaults.items()
        for field in fields(default)
        if field.name not in signature.parameters
    }

    @wraps(function)
    def call_with_option_objects(*arguments: Any, **keywords: Any) -> ReturnType:
        overrides: dict[str, dict[str, Any]] = {}
        for keyword in keywords.keys() & keyword_owners.keys():
            overrides.setdefault(keyword_owners[keyword], {})[keyword] = keywords.pop(keyword)
        if not overrides:
            return function(*arguments, **keywords)
        bound = signature.bind(*arguments, **keywords)
        for name, values in overrides.items():
            bound.arguments[name] = replace(bound.arguments.get(name, defaults[name]), **values)
        return function(*bound.args, **bound.kwargs)

    keyword_parameters = [
        inspect.Parameter(
            field.name, inspect.Parameter.KEYWORD_ONLY, default=getattr(default, field.name), annotation=field.type
        )
        for default in defaults.values()
        for field in fields(default)
        if field.name in keyword_owners
    ]
    expanded_signature = signature.replace(parameters=[*signature.parameters.values(), *keyword_parameters])
    call_with_option_objects.__signature__ = expanded_signature  # type: ignore[attr-defined]
    call_with_option_objects.__doc__ = _extend_docstring(function.__doc__ or "", defaults)
    return call_with_option_objects


def _extend_docstring(docstring: str, defaults: dict[str, Any]) -> str:
    entries = []
    for name, default in defaults.items():
        entries.append(f"{name}\n    A `{type(default).__name__}` with values for the keywords that follow.")
        entries += _PARAMETERS_SECTION.findall(inspect.cleandoc(type(default).__doc__ or ""))
    return _PARAMETERS_SECTION.sub(lambda match: "\n".join([match[0], *entries]), inspect.cleandoc(docstring), count=1)
