import json

import pytest
from click.testing import CliRunner

from rbig_ilp.cli import main
from rbig_ilp.cli.commands.theory import command


def run_theory(line):
    return CliRunner().invoke(main, ["theory", *line.split()])


@pytest.mark.parametrize("name", command.commands)
def test_the_example_in_each_help_runs_as_text_and_as_json(name):
    example = command.commands[name].epilog.partition("rbig-ilp theory ")[2]
    assert example.startswith(name) and run_theory(example).stdout
    assert json.loads(run_theory(f"{example} --json").stdout)


@pytest.mark.parametrize(
    ("line", "key", "value"),
    [
        ("error --sizes 2,2", "expected_error", 2737 / 512),
        ("error --sizes 2x2 --steps 2", "expected_error", 1259 / 256),
        ("error --sizes 2,2 --ask 0 2", "recovery_after_query", 243 / 1024),
        ("error --sizes 3 --inside 0.5 --as-printed --rule random", "gain", 151 / 96 - 4 / 9),
        ("error --sizes 3 --inside 0.5 --rule uncertainty", "recovery_after_query", 0.75),
        ("error --sizes 30,30 --inside 1 --between 0 --samples 10", "recovery", 1),
        ("bell -n 4", "ratio", 1 / 3),
        ("error-bound -n 200 --epsilon 0.2 --mean 0.5 --as-printed", "exponent", 64.6635),
        ("fraction-bound -n 200 --epsilon 0.2 --uncertainty 0.75 0.25 0.5 --fraction 0", "margin", 0.5),
        ("gain-bound --before 20 --after 10 --mean 0.4 --gap 0.2", "bound", 0.935507),
    ],
)
def test_reference_values_are_reported(line, key, value):
    assert json.loads(run_theory(f"{line} --json").stdout)[key] == pytest.approx(value, rel=1e-5)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("error-bound -n 200 --epsilon 0.2 --mean 0.5", "vacuous"),
        ("gain-bound --before 20 --after 10 --mean 0.4 --gap 0.2 --epsilon 5", "inapplicable"),
        ("gain-bound --before 20 --after 10 --mean 0.4 --gap 0.2 --as-printed", "unproven"),
    ],
)
def test_only_a_valid_bound_is_shown_as_one(line, status):
    printed = dict(row.split(maxsplit=1) for row in run_theory(line).stdout.splitlines())
    assert printed["status"] == status and "bound" not in printed
    assert json.loads(run_theory(f"{line} --json").stdout)["bound"] is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("error --sizes 10,10", "--steps 2"),
        ("law --sizes 5000x5", "2-step"),
        ("error --sizes 5 --as-printed", "exchange"),
        ("error --sizes 3 --inside nan", "nan"),
        ("error --sizes 3 --steps 0", "steps is 0"),
        ("error --sizes 3 --ask 0 3", "not a valid pair"),
        ("polynomial --sizes 7", "at most 6"),
        ("error-bound -n 9 --epsilon 0.2 --mean -0.1", "positive margin"),
        ("fraction-bound -n 9 --epsilon 0.2 --fraction 0.1", "either"),
    ],
)
def test_bad_parameters_get_one_message(line, message):
    result = run_theory(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
