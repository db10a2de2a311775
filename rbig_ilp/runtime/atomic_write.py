"""Replacing files atomically."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rbig_ilp.errors import InputError
from rbig_ilp.runtime.paths import StrPath

# On Windows, mode 0o700 sets an owner-only ACL that files inherit and keep when they are moved out.
_TEMPORARY_DIRECTORY_MODE = 0o700 if os.name == "posix" else 0o777


def _is_stream(target: Path) -> bool:
    """Test for a device, a pipe or an open descriptor, which must be written in place."""
    return str(target).startswith(("/dev/std", "/dev/fd/")) or (target.exists() and not target.is_file())


def check_writable(path: StrPath) -> None:
    """Raise `InputError` if `atomic_write(path)` would fail, so that a caller can check before a long computation."""
    target = Path(path)
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise InputError("this is a directory", "Name a file to write.", path)
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError("there is no permission to write this file", "Choose another path.", path)
    if _is_stream(target):
        return
    directory = Path(os.path.realpath(target)).parent
    if not directory.is_dir():
        raise InputError(f"the directory {directory} does not exist", "Create it or choose another path.", path)
    try:
        with tempfile.TemporaryFile(dir=directory, buffering=0) as probe:
            probe.write(b"\0")
    except OSError as error:
        raise InputError(f"cannot write in this directory: {error.strerror}", "Choose another path.", path) from error


@contextmanager
def atomic_write(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path with the same file name, and rename it to `path` if the block succeeds.

    The temporary file is in a directory that only the owner can enter, so it is private even if the writer deletes
    and recreates it. A replaced file keeps its permissions; a new file gets those of the umask.
    """
    check_writable(path)
    if _is_stream(Path(path)):
        yield Path(path)
        return
    target = Path(os.path.realpath(path))
    temporary_directory = target.with_name(f".rbig-ilp-{os.urandom(6).hex()}")
    temporary_path = temporary_directory / Path(path).name
    try:
        temporary_directory.mkdir(_TEMPORARY_DIRECTORY_MODE)
        if target.exists():
            temporary_path.touch(0o600)
        yield temporary_path
        with temporary_path.open("rb+") as stream:  # the new content must be on disk before the old is unlinked
            os.fsync(stream.fileno())
        if target.exists():
            _copy_permissions(target, temporary_path)
        temporary_path.replace(target)
    except OSError as error:
        if error.errno and str(error.filename or temporary_path).startswith(str(temporary_directory)):
            error.filename = os.fspath(path)
        raise
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


def _copy_permissions(source: Path, destination: Path) -> None:
    status = source.stat()
    mode = stat.S_IMODE(status.st_mode)
    if destination.stat().st_gid != status.st_gid:
        try:
            shutil.chown(destination, group=status.st_gid)
        except OSError:  # the file stays in another group, which gets only the access that all users had
            mode = (mode & ~stat.S_IRWXG) | ((mode & stat.S_IRWXO) << 3)
    destination.chmod(mode)
