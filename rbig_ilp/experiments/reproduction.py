"""Running the studies, and writing their plots, data and report."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import closing
from functools import partial
from pathlib import Path

from rbig_ilp import plots
from rbig_ilp.errors import InputError
from rbig_ilp.experiments import five_node_example, formula_figures, goals, many_queries, single_query
from rbig_ilp.experiments.report import REPORT_HEADING, REPORT_NAME, get_study_paths, write_report, write_study
from rbig_ilp.experiments.study import Settings, Study
from rbig_ilp.runtime.atomic_write import check_writable
from rbig_ilp.runtime.executors import open_executor
from rbig_ilp.runtime.paths import StrPath

# In the order of the report. Studies that share their simulations are one task.
TASKS: dict[tuple[str, ...], Callable[[Settings], Study | tuple[Study, ...]]] = {
    ("figure2",): five_node_example.run_figure_2,
    ("figure3",): formula_figures.run_figure_3,
    ("figure4",): formula_figures.run_figure_4,
    ("figure5",): single_query.run_figure_5,
    ("figure6",): single_query.run_figure_6,
    ("figure7a",): partial(single_query.run_figure_7, averaged=False),
    ("figure7b",): partial(single_query.run_figure_7, averaged=True),
    ("goal0",): goals.run_goal_0,
    ("goal1", "goal2"): goals.run_goals_1_and_2,
    ("exact-solver",): single_query.run_exact_solver_study,
    ("five-criteria",): many_queries.run_five_criteria_study,
    ("large-graphs",): many_queries.run_large_graphs_study,
}
STUDY_NAMES = [name for names in TASKS for name in names]
POLL_INTERVAL_SECONDS = 0.2  # once polars is loaded, Ctrl-C does not interrupt a wait without a timeout


def reproduce(
    directory: StrPath,
    *,
    only: Sequence[str] = (),
    image_format: str = "png",
    workers: int | None = 1,
    progress: Callable[[str], None] | None = None,
    samples: int = Settings.samples,
    structures: int = Settings.structures,
    nodes: int = Settings.nodes,
    repeats: int = Settings.repeats,
    queries: int = Settings.queries,
    seed: int = Settings.seed,
) -> dict[str, Study]:
    """Run the paper's experiments. Write a plot and a CSV file per study, and `report.md`.

    Parameters
    ----------
    directory
        The output directory, which is created if necessary.
    only
        The studies to run, from `STUDY_NAMES`. By default all of them.
    image_format
        The image format: "png", "svg" or "pdf".
    workers
        The number of processes, or None for one per core. It does not affect the results.
    progress
        Called with the name of each study after its files are written.
    samples
        The number of sampled instances per point of a curve.
    structures
        The number of random true partitions in Figure 7.
    nodes, repeats, queries
        The size of each large graph, the number of such graphs, and the number of queries on each.
    seed
        The seed of all random numbers.

    Returns
    -------
    dict
        The `Study` of each name, with its curves and claims, in the order of the report.
    """
    settings = Settings(
        samples=samples, structures=structures, nodes=nodes, repeats=repeats, queries=queries, seed=seed
    )
    names = select_studies(only)
    output_directory = Path(directory)
    _prepare_directory(output_directory, names, image_format)
    report_path = output_directory / REPORT_NAME
    studies = {}
    with closing(_run_studies(names, settings, workers)) as results:
        for name, study in results:
            # If this run is interrupted, an earlier report must not describe the new plots.
            report_path.unlink(missing_ok=True)
            write_study(study, output_directory, name, image_format)
            studies[name] = study
            if progress:
                progress(name)
    studies = {name: studies[name] for name in names}
    write_report(studies, settings, report_path, image_format)
    return studies


def select_studies(only: Sequence[str]) -> list[str]:
    """Validate the names in `only`, and return them in the order of the report. No name selects all studies."""
    names = [only] if isinstance(only, str) else list(only or STUDY_NAMES)
    if unknown := [name for name in names if name not in STUDY_NAMES]:
        raise InputError(f"there is no study {unknown[0]!r}", f"Choose from {', '.join(STUDY_NAMES)}.")
    return [name for name in STUDY_NAMES if name in names]


def list_output_paths(directory: Path, names: Sequence[str], image_format: str) -> list[Path]:
    """Return every file that `reproduce` writes for these studies."""
    study_paths = [path for name in names for path in get_study_paths(directory, name, image_format)]
    return [*study_paths, directory / REPORT_NAME]


def _prepare_directory(directory: Path, names: Sequence[str], image_format: str) -> None:
    if directory.exists() and not directory.is_dir():
        raise InputError("this is not a directory", "Name a directory for the results.", directory)
    directory.mkdir(parents=True, exist_ok=True)
    _, plot_path = get_study_paths(directory, names[0], image_format)
    plots.check_figure_path(plot_path)
    report_path = directory / REPORT_NAME
    if report_path.is_file() and not report_path.read_bytes().startswith(REPORT_HEADING.encode()):
        message = "this file is not an earlier report, and would be lost"
        raise InputError(message, "Choose another directory.", report_path)
    for path in list_output_paths(directory, names, image_format):
        check_writable(path)


def _run_studies(
    names: Sequence[str], settings: Settings, worker_count: int | None
) -> Generator[tuple[str, Study], None, None]:
    """Yield each of the named studies as soon as it is complete."""
    tasks = [task for task in TASKS if set(task) & set(names)]
    if worker_count == 1 or len(tasks) == 1:
        for task in tasks:
            yield from _run_task(task, names, settings)
        return
    with open_executor(worker_count) as executor:
        # The last tasks take longest, so they start first.
        pending = {executor.submit(_run_task, task, names, settings) for task in reversed(tasks)}
        while pending:
            completed, pending = wait(pending, timeout=POLL_INTERVAL_SECONDS, return_when=FIRST_COMPLETED)
            for future in completed:
                yield from future.result()


def _run_task(task: tuple[str, ...], selected_names: Sequence[str], settings: Settings) -> list[tuple[str, Study]]:
    result = TASKS[task](settings)
    studies = [result] if isinstance(result, Study) else result
    return [(name, study) for name, study in zip(task, studies, strict=True) if name in selected_names]
