"""Translating the Python parameters that library messages name into the flags of the running command."""

import re
from collections.abc import Iterator

import click

from rbig_ilp.cli.options.groups import format_flag

_PARAMETER = re.compile(r"`([a-z][a-z_]*)(?:=([^`]+))?`")
_SENTENCE_BOUNDARY = re.compile(r"(?<=\.) (?=[A-Z`])")


def translate_parameters(text: str) -> str:
    """Replace `repeats` by --repeats, `repeats="sum"` by --repeats sum, and `two_tables=True` by --two-tables.

    A sentence after the first is advice, and is omitted if the command has none of the parameters that it names.
    Any other parameter without a flag keeps its Python spelling.
    """
    first_sentence, *advice = _SENTENCE_BOUNDARY.split(text)
    return _PARAMETER.sub(_format_parameter, " ".join([first_sentence, *filter(_is_applicable, advice)]))


def find_flag(parameter: str) -> str | None:
    """Return the flag that sets `parameter` in the running command, or None if it has none.

    Outside a command, every parameter is assumed to have a flag of its own name.
    """
    flag = format_flag(parameter)
    context = click.get_current_context(silent=True)
    if context is None:
        return flag
    options = list(_iterate_options(context.command, context))
    if any(flag in option.opts for option in options):
        return flag
    return next((max(option.opts, key=len) for option in options if option.name == parameter), None)


def _iterate_options(command: click.Command, context: click.Context) -> Iterator[click.Option]:
    yield from (parameter for parameter in command.params if isinstance(parameter, click.Option))
    if isinstance(command, click.Group):
        # Errors are translated in the context of the root group, which records only its own subcommand.
        names = [context.invoked_subcommand] if command is context.command else command.list_commands(context)
        for name in filter(None, names):
            if subcommand := command.get_command(context, name):
                yield from _iterate_options(subcommand, context)


def _is_applicable(sentence: str) -> bool:
    parameters = [match[1] for match in _PARAMETER.finditer(sentence)]
    return not parameters or any(map(find_flag, parameters))


def _format_parameter(match: re.Match[str]) -> str:
    parameter, value = match.groups()
    flag = find_flag(parameter)
    if flag is None:
        return match[0]
    if value in (None, "True"):
        return flag
    argument = value if " " in value else value.strip('"')
    return f"{flag} {argument}"
