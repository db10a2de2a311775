"""`rbig-ilp examples`."""

from pathlib import Path

import click

from rbig_ilp.errors import InputError
from rbig_ilp.formats.messages import format_count
from rbig_ilp.runtime.atomic_write import atomic_write

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[2]


def _find_example_directory() -> Path:
    """Return the directory `instances`, which is inside the package in a wheel and beside it in a clone."""
    directory = _PACKAGE_DIRECTORY / "instances"
    return directory if directory.is_dir() else _PACKAGE_DIRECTORY.parent / "instances"


@click.command("examples")
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path), default="instances")
def command(directory: Path) -> None:
    """Copy the example files into DIRECTORY, by default `instances`. No file is replaced.

    \b
    Example:
      rbig-ilp examples
      rbig-ilp solve instances/people.csv
    """
    source_paths = sorted(path for path in _find_example_directory().iterdir() if path.is_file())
    contents = {directory / path.name: path.read_bytes() for path in source_paths}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError("this file differs from the example of the same name", "Name another directory.", path)
    directory.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        if not path.exists():
            with atomic_write(path) as temporary_path:
                temporary_path.write_bytes(content)
    example_count = format_count(len(contents), "example")
    click.echo(f"{directory} contains {example_count}. Try: rbig-ilp solve {directory / 'people.csv'}")
