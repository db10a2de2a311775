import click
import pytest

from rbig_ilp.cli import main
from rbig_ilp.cli.output.parameter_names import translate_parameters


def translate_for_command(command_name, text):
    with click.Context(main) as context:
        context.invoked_subcommand = command_name
        return translate_parameters(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Omit `repeats`.", "Omit --repeats."),
        ('Pass `repeats="sum"`.', "Pass --repeats sum."),
        ("Pass `two_tables=True`.", "Pass --two-tables."),
        ('Pass `sheet="My sheet"`.', 'Pass --sheet "My sheet".'),
        ("`output_format` is unknown.", "--to is unknown."),
    ],
)
def test_parameters_become_flags(text, expected):
    assert translate_for_command("export", text) == expected


def test_advice_is_omitted_if_the_command_lacks_its_flag():
    text = "The weights are positive. Add `modularity=True`. Check the file."
    assert translate_for_command("solve", text) == "The weights are positive. Add --modularity. Check the file."
    assert translate_for_command("export", text) == "The weights are positive. Check the file."


def test_parameter_without_a_flag_keeps_its_python_name():
    assert translate_for_command("export", "`gap` is 5.") == "`gap` is 5."


def test_flags_of_nested_commands_are_found():
    assert translate_for_command("theory", "`steps` is 0.") == "--steps is 0."
