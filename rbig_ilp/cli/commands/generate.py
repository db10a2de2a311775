"""`rbig-ilp generate`: write a planted instance and its truth."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from rbig_ilp.cli.options.generator import add_generator_options, create_generator
from rbig_ilp.cli.output.display import echo_stderr
from rbig_ilp.cli.output.guard import check_outputs
from rbig_ilp.formats.messages import format_count
from rbig_ilp.model.read_options import FORMATS
from rbig_ilp.runtime.atomic_write import atomic_write

EXAMPLES = """\b
Examples:
  rbig-ilp generate -n 60 --clusters 4 -o pairs.csv --truth truth.csv
  rbig-ilp generate --model generalized --sizes 20000x5 --degree 8 -o large.csv
"""


@click.command(epilog=EXAMPLES)
@click.option("-o", "--output", metavar="FILE", default="-", help="The instance.  [default: standard output]")
@click.option("--truth", metavar="FILE", help="The true clusters.  [default: NAME.truth.csv next to the instance]")
@click.option("--format", type=click.Choice(list(FORMATS)), metavar="NAME", help="The format.  [default: by suffix]")
@add_generator_options
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="The same seed gives the same files.")
def command(output: str, truth: str | None, format: str | None, generator_options: dict[str, Any], seed: int) -> None:
    """Draw a planted instance, and write it with its true clusters.

    In the Beta model each pair has a probability p ~ Beta(1, (1 - m) / m) with the mean m, and the weight 2p - 1.
    In the generalized model the weights themselves have the given means.
    """
    from rbig_ilp import formats
    from rbig_ilp.formats.edge_list import make_numbered_ids
    from rbig_ilp.formats.writer import FIRST_NODE_NUMBERS, choose_output_format

    if truth is None and output != "-" and (Path(output).is_file() or not Path(output).exists()):
        truth = str(Path(output).with_suffix(".truth.csv"))
    check_outputs({"output": output, "truth": truth}, inputs={})
    format = choose_output_format(output, format)
    instance, labels = create_generator(generator_options)(seed)
    first_node_number = FIRST_NODE_NUMBERS.get(format)
    if first_node_number:  # the truth must use the ids that reading this format produces
        instance = replace(instance, nodes=make_numbered_ids(instance.n, first_node_number))
    with ExitStack() as stack:
        if truth:
            # The truth is committed only after the instance, so that a failed write leaves no mismatched pair of files.
            truth_path = truth if truth == "-" else stack.enter_context(atomic_write(truth))
            formats.write_labels(truth_path, instance.nodes, labels)
        notes = formats.write_instance(instance, output, format)
    for note in notes:
        echo_stderr(note)
    counts = (
        format_count(instance.n, "node"),
        format_count(int(labels.max()) + 1, "true cluster"),
        format_count(len(instance.w), "pair"),
    )
    truth_note = f"The truth is in {truth}." if truth else "Add --truth FILE to save the truth."
    echo_stderr(f"{', '.join(counts)}. {truth_note}")
