"""`rbig-ilp reproduce`: reproduce the paper's figures and goals."""

import sys
from pathlib import Path

import click

from rbig_ilp.cli.output.display import echo_stderr, show_progress_bar
from rbig_ilp.cli.output.guard import check_outputs

EXAMPLES = """\b
Examples:
  rbig-ilp reproduce -o paper
  rbig-ilp reproduce -o larger --only figure7a,figure7b --structures 100 --samples 2000
"""


@click.command(epilog=EXAMPLES)
@click.option("-o", "--output", metavar="DIR", required=True, help="The directory for the plots, data and report.md.")
@click.option("--only", metavar="A,B,...", default="", help="Run only these studies, such as figure5,goal1.")
@click.option("--samples", type=int, metavar="N", help="Samples per point.  [default: 500]")
@click.option("--structures", type=int, metavar="N", help="Random structures for Figure 7.  [default: 10]")
@click.option("--nodes", type=int, metavar="N", help="The size of the large graphs.  [default: 100]")
@click.option("--repeats", type=int, metavar="N", help="The number of large graphs.  [default: 8]")
@click.option("--queries", type=int, metavar="N", help="Queries for each large graph.  [default: 100]")
@click.option("--seed", type=int, metavar="N", help="The same seed gives the same files.  [default: 0]")
@click.option(
    "--picture", "image_format", type=click.Choice(["png", "svg", "pdf"]), default="png", help="The image format."
)
@click.option("--workers", type=click.IntRange(min=1), metavar="N", help="Processes.  [default: one per core]")
def command(output: str, only: str, image_format: str, workers: int | None, **settings: int | None) -> None:
    """Reproduce the paper's figures and goals, and report which claims hold.

    The paper is Kanani, McCallum and Sitaraman (2009). Each study produces a plot and its data as CSV.
    """
    from rbig_ilp.experiments.report import REPORT_NAME, format_verdict_counts
    from rbig_ilp.experiments.reproduction import list_output_paths, reproduce, select_studies

    names = select_studies(only.replace(",", " ").split())
    output_directory = Path(output)
    if output_directory.is_dir():  # otherwise `reproduce` creates it, and its files cannot conflict
        check_outputs({"output": list_output_paths(output_directory, names, image_format)}, inputs={})
    given_settings = {name: value for name, value in settings.items() if value is not None}
    completed_names = []
    with show_progress_bar("studies", len(names)) as advance:

        def report_progress(name: str) -> None:
            completed_names.append(name)
            advance(description=f"{name} done")
            if not sys.stderr.isatty():
                echo_stderr(f"{len(completed_names)}/{len(names)} {name}")

        studies = reproduce(
            output_directory,
            only=names,
            image_format=image_format,
            workers=workers,
            progress=report_progress,
            **given_settings,
        )
    for study in studies.values():
        click.echo(study.title)
        for claim in study.claims:
            click.echo(f"  {claim.verdict:13}  {claim.text}")
    report_path = output_directory / REPORT_NAME
    click.echo(f"\nClaims by verdict: {format_verdict_counts(studies)}. The evidence is in {report_path}.")
