"""The answer log: an SQLite file to which each answer is committed as soon as it is recorded."""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import numpy as np

from rbig_ilp.errors import InputError
from rbig_ilp.model.instance import Instance
from rbig_ilp.queries.answers import Answer
from rbig_ilp.runtime.atomic_write import check_writable
from rbig_ilp.runtime.paths import StrPath

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"RBIG")
_SCHEMA = (
    "CREATE TABLE instance (nodes INTEGER NOT NULL, fingerprint TEXT NOT NULL)",
    """CREATE TABLE answers (
        number INTEGER PRIMARY KEY, left_id TEXT NOT NULL, right_id TEXT NOT NULL,
        same INTEGER CHECK (same IN (0, 1)), error_rate REAL NOT NULL CHECK (error_rate BETWEEN 0 AND 0.5),
        weight REAL, context TEXT, time TEXT NOT NULL)""",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def compute_fingerprint(instance: Instance) -> str:
    """Return a digest of the ids, edges and weights that does not depend on their order.

    Weights are rounded to float32, because their last bits differ between platforms.
    """
    node_order = sorted(range(instance.n), key=instance.nodes.__getitem__)
    node_ranks = np.argsort(node_order)
    is_nonzero = instance.w != 0
    left, right = node_ranks[instance.u[is_nonzero]], node_ranks[instance.v[is_nonzero]]
    edge_keys = (np.minimum(left, right) * instance.n + np.maximum(left, right)).astype("<i8")
    edge_order = np.argsort(edge_keys, kind="stable")
    digest = hashlib.sha256(json.dumps([instance.nodes[node] for node in node_order]).encode())
    digest.update(edge_keys[edge_order].tobytes())
    with np.errstate(over="ignore"):
        digest.update(instance.w[is_nonzero][edge_order].astype("<f4").tobytes())
    return digest.hexdigest()


class AnswerLog:
    """The persistent, ordered answers about one instance. Any thread may call its methods.

    Parameters
    ----------
    path
        The SQLite file. A file that is not a log of `instance` is refused and left unchanged.
    instance
        The instance as it was read.
    create
        Whether to create the log if it does not exist.
    """

    def __init__(self, path: StrPath, instance: Instance, *, create: bool = True) -> None:
        self.path = Path(path)
        if create:
            check_writable(path)
        elif not self.path.is_file():
            raise InputError("there is no such answer log", "Give the file that `rbig-ilp ask` wrote.", path)
        self._lock = threading.RLock()  # serialises all use of the connection, in place of `check_same_thread`
        with self._access_database():
            self._connection = sqlite3.connect(self.path.absolute(), isolation_level=None, check_same_thread=False)
        try:
            with self._access_database():
                self._has_schema = self._open_schema(instance, create)
                self._data_version = self._fetch_value("PRAGMA data_version")
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _access_database(self) -> Iterator[None]:
        """Hold the lock, and translate errors that the file causes to `InputError`."""
        try:
            with self._lock:
                yield
        except sqlite3.ProgrammingError:  # a fault of the caller, such as use after `close`, and not of the file
            raise
        except sqlite3.OperationalError as error:
            hint = "Check the permissions and the free space, and that no other program has locked the file."
            raise InputError(f"the answer log cannot be used: {error}", hint, self.path) from error
        except sqlite3.DatabaseError as error:
            raise self._make_format_error() from error

    def _make_format_error(self) -> InputError:
        hint = "Give a log that `rbig-ilp ask` wrote, or a new name. A table of answers is not a log."
        return InputError("this is no answer log, or a damaged one", hint, self.path)

    @contextmanager
    def _begin_transaction(self) -> Iterator[None]:
        with self._access_database(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def _fetch_value(self, query: str) -> object:
        row = self._connection.execute(query).fetchone()
        return row[0] if row else None

    def _open_schema(self, instance: Instance, create: bool) -> bool:
        """Validate or create the tables, and return whether they exist."""
        if self._fetch_value("PRAGMA page_count"):
            self._validate_schema(instance)
            return True
        # An empty file is a new log, or what remains of one whose process was killed during its first transaction.
        if self.path.stat().st_size:
            raise self._make_format_error()
        if create:
            with self._begin_transaction():
                for statement in _SCHEMA:
                    self._connection.execute(statement)
                row = (instance.n, compute_fingerprint(instance))
                self._connection.execute("INSERT INTO instance VALUES (?, ?)", row)
        return create

    def _validate_schema(self, instance: Instance) -> None:
        if self._fetch_value("PRAGMA application_id") != APPLICATION_ID:
            raise self._make_format_error()
        version = self._fetch_value("PRAGMA user_version")
        if version != FORMAT_VERSION:
            raise InputError(f"this log has version {version}, from a later release", "Upgrade rbig-ilp.", self.path)
        if self._fetch_value("SELECT fingerprint FROM instance") != compute_fingerprint(instance):
            node_count = self._fetch_value("SELECT nodes FROM instance")
            raise InputError(
                f"this log belongs to another instance: one of {node_count} nodes, with other ids, pairs or weights",
                "Give the file and the input options that it was created with, or a new log. To transfer answers, "
                "run `rbig-ilp ask` with `export` on the old instance and `answers` on the new one.",
                self.path,
            )

    def read_answers(self) -> list[Answer]:
        """Read the log.

        Returns
        -------
        list of Answer
            All answers, oldest first.
        """
        if not self._has_schema:
            return []
        with self._access_database():
            query = "SELECT left_id, right_id, same, error_rate, weight, context FROM answers ORDER BY number"
            rows = self._connection.execute(query).fetchall()
        answers = []
        for left, right, same, error_rate, weight, context_json in rows:
            context = None if context_json is None else tuple(json.loads(context_json))
            answers.append(Answer(left, right, None if same is None else bool(same), error_rate, weight, context))
        return answers

    def append(self, *answers: Answer) -> None:
        """Save answers in one transaction.

        Parameters
        ----------
        *answers
            The answers, oldest first.
        """
        timestamp = datetime.now(UTC).isoformat(timespec="seconds")
        with self._begin_transaction():
            self._check_no_concurrent_write()
            for answer in answers:
                context_json = None if answer.context is None else json.dumps(answer.context)
                values = (answer.left, answer.right, answer.same, answer.error_rate, answer.weight, context_json)
                self._connection.execute("INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", (*values, timestamp))

    def remove_last(self) -> None:
        """Delete the latest answer."""
        with self._begin_transaction():
            self._check_no_concurrent_write()
            self._connection.execute("DELETE FROM answers WHERE number = (SELECT max(number) FROM answers)")

    def _check_no_concurrent_write(self) -> None:
        """Refuse a second writer, whose answers could contradict those of the first."""
        if self._fetch_value("PRAGMA data_version") != self._data_version:  # only other connections change it
            hint = "Restart to load its answers. Several people can work at once on batches of questions."
            raise InputError("another run has modified this log", hint, self.path)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
