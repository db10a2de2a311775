"""Helpers that run the command line in this process and write small input files."""

import json
from pathlib import Path

from click.testing import CliRunner

from rbig_ilp.cli import main


def run_cli(*arguments, status=0, stdin=None):
    result = CliRunner().invoke(main, [str(argument) for argument in arguments], input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def write_rows(name, rows):
    """Write a file in the working directory; `;` separates its lines."""
    Path(name).write_text("".join(f"{row.strip()}\n" for row in rows.split(";")), encoding="utf-8")
    return name


def write_weights(rows):
    return write_rows("pairs.csv", f"left,right,weight;{rows}")


def write_probabilities(rows):
    return write_rows("pairs.csv", f"left,right,probability;{rows}")


def solve_to_json(*arguments):
    return json.loads(run_cli("solve", *arguments, "--json").stdout)


def format_clusters(output):
    """Format the `labels` of a command's JSON output like 'a b|c'."""
    members = {}
    for node, cluster in sorted(output["labels"].items()):
        members.setdefault(cluster, []).append(node)
    return "|".join(" ".join(nodes) for nodes in members.values())
