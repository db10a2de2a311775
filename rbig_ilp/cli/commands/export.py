"""`rbig-ilp export`: write an instance in another format, or as an integer program."""

from pathlib import Path

import click

from rbig_ilp.cli.options.input import add_input_options
from rbig_ilp.cli.output.display import echo_stderr, escape_control_characters, show_notes
from rbig_ilp.cli.output.guard import check_outputs
from rbig_ilp.model.read_options import FORMATS, ReadOptions

MODEL_FORMATS = ("lp", "mps")


@click.command("export")
@click.argument("file")
@click.option("-o", "--output", metavar="FILE", default="-", help="The file to write.  [default: standard output]")
@click.option(
    "--to",
    "output_format",
    type=click.Choice([*MODEL_FORMATS, *FORMATS], case_sensitive=False),
    metavar="NAME",
    help="The output format: lp, mps, or a name that --format takes.  [default: by suffix]",
)
@click.option("--node-table", metavar="FILE", help="Write the id that belongs to each node number of the output.")
@add_input_options
def command(
    file: str, output: str, output_format: str | None, node_table: str | None, read_options: ReadOptions
) -> None:
    """Convert FILE to another format, or write its integer program as LP or MPS.

    In the program, Y_i_j is 1 where the nodes i and j, counted from 1, share a cluster. Its objective includes the
    constant and counts each pair in both orders, so its optimum is twice the minimum cost.

    \b
    Examples:
      rbig-ilp export instances/people.csv -o people.lp
      rbig-ilp export instances/people.csv -o people.graphml
      rbig-ilp export instances/people.csv -o people.txt --to multicut --node-table numbers.csv
    """
    from rbig_ilp import formats
    from rbig_ilp.formats.writer import FIRST_NODE_NUMBERS, choose_output_format

    check_outputs({"output": output, "node_table": node_table}, {"file": file, "read": read_options})
    if output_format is None:
        suffix = Path(output).suffix.lower()[1:]
        output_format = suffix if suffix in MODEL_FORMATS else choose_output_format(output, None)

    instance = formats.as_instance(file, read_options=read_options)
    format_name = FORMATS.get(instance.format, instance.format)
    echo_stderr(escape_control_characters(f"Read {format_name}: {instance.reading}."))
    show_notes(instance.notes)
    if output_format in MODEL_FORMATS:
        from rbig_ilp.solver.compact_model import write_model

        write_model(instance, output, output_format)
        echo_stderr("The optimum of this program is twice the minimum cost.")
    else:
        for note in formats.write_instance(instance, output, output_format):
            echo_stderr(note if node_table else f"{note} --node-table FILE keeps the ids.")
    if node_table:
        first_number = FIRST_NODE_NUMBERS.get(output_format, 1)
        numbers = range(first_number, first_number + instance.n)
        formats.write_table(node_table, {"number": numbers, "node": list(instance.nodes)})
