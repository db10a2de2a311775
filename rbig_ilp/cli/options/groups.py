"""Groups of options that a command receives as one parameter."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import wraps
from typing import Any

import click

Command = Callable[..., Any]


def format_flag(name: str) -> str:
    """Return the flag of a parameter: --time-limit for `time_limit`."""
    return f"--{name.replace('_', '-')}"


def add_option_group(command: Command, group: str, options: Mapping[str, Mapping[str, Any]]) -> Command:
    """Add one flag per entry of `options`; the command receives a dictionary of those that were set as `group`."""

    @wraps(command)
    def call_with_group(*arguments: Any, **keywords: Any) -> Any:
        values = {name: keywords.pop(f"{group}_{name}") for name in options}
        keywords[group] = {name: value for name, value in values.items() if value is not None and value is not False}
        return command(*arguments, **keywords)

    for name, settings in reversed(list(options.items())):
        short_flags = [f"-{name}"] if len(name) == 1 else []
        click.option(format_flag(name), *short_flags, f"{group}_{name}", **settings)(call_with_group)
    return call_with_group


def add_dataclass_options(
    command: Command, argument: str, options_class: type[Any], settings: Mapping[str, Mapping[str, Any]]
) -> Command:
    """Add one flag per entry of `settings`; the command receives an `options_class` as its parameter `argument`.

    Each entry is named after a field, and a flag that is not set leaves the field at its default.
    """
    assert settings.keys() <= {field.name for field in fields(options_class)}

    @wraps(command)
    def call_with_options(*arguments: Any, **keywords: Any) -> Any:
        keywords[argument] = options_class(**keywords[argument])
        return command(*arguments, **keywords)

    return add_option_group(call_with_options, argument, settings)
