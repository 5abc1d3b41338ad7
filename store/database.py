"""Reading and writing the SQLite file: one writing connection, and readers that see only what is committed."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar

from store.errors import Code, HubError
from store.folder import DataFolder

P = ParamSpec("P")
T = TypeVar("T")
Row: TypeAlias = sqlite3.Row

_WRITING_PRAGMAS = (
    "query_only = OFF",
    "synchronous = FULL",
    "foreign_keys = ON",
    "temp_store = MEMORY",
    "wal_autocheckpoint = 3000",  # 12 MB: in a large store each checkpoint syncs pages all over the file
    f"journal_size_limit = {16 * 1024 * 1024}",  # a log that grew during a backup shrinks again
)
_MAX_CACHED_ANSWERS = 10_000  # of one query


class Reader:
    """A connection, and the answers to `cached` queries that it has given since their tables last changed."""

    def __init__(self, folder: DataFolder) -> None:
        self.folder = folder
        self._connection = sqlite3.connect(
            folder.database, isolation_level=None, check_same_thread=False, cached_statements=512
        )
        self._connection.row_factory = sqlite3.Row
        self._connection.execute("PRAGMA query_only = ON")
        self._answers: dict[object, dict[object, Any]] = {}
        self._answers_by_table: defaultdict[str, list[dict[object, Any]]] = defaultdict(list)

    def row(self, sql: str, *params: object) -> Row | None:
        row: Row | None = self._connection.execute(sql, params).fetchone()
        return row

    def rows(self, sql: str, *params: object) -> list[Row]:
        return self._connection.execute(sql, params).fetchall()

    def value(self, sql: str, *params: object) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, *params)
        return None if row is None else row[0]

    def values(self, sql: str, *params: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *params)]

    def record(self, shape: Callable[..., T], sql: str, *params: object) -> T | None:
        """The first row as a `shape`, whose fields are the selected columns in order."""
        row = self.row(sql, *params)
        return None if row is None else shape(*row)

    def records(self, shape: Callable[..., T], sql: str, *params: object) -> list[T]:
        return [shape(*row) for row in self.rows(sql, *params)]

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """The queries inside all see the same commit. Do not wait in it."""
        self._connection.execute("SAVEPOINT snapshot")
        try:
            yield
        finally:
            self._connection.execute("RELEASE snapshot")

    def answers(self, query: object, tables: Iterable[str]) -> dict[object, Any]:
        answers = self._answers.get(query)
        if answers is None:
            answers = self._answers[query] = {}
            for table in tables:
                self._answers_by_table[table].append(answers)
        return answers

    def forget(self, tables: Iterable[str]) -> None:
        for table in tables:
            for answers in self._answers_by_table[table]:
                answers.clear()

    def close(self) -> None:
        self._connection.close()


def cached(
    *tables: str, keep: int = _MAX_CACHED_ANSWERS
) -> Callable[[Callable[Concatenate[Reader, P], T]], Callable[Concatenate[Reader, P], T]]:
    """Remember a query's answers until one of `tables` is written. Arguments are positional and hashable.

    Queries never wait, so a fill cannot straddle a write, and no entry needs a time to live.
    """

    def decorate(query: Callable[Concatenate[Reader, P], T]) -> Callable[Concatenate[Reader, P], T]:
        @wraps(query)
        def read(db: Reader, /, *key: P.args, **unused: P.kwargs) -> T:
            answers: dict[object, T] = db.answers(query, tables)
            if key not in answers:
                answer = query(db, *key, **unused)
                if len(answers) >= keep:
                    answers.clear()
                answers[key] = answer
            return answers[key]

        return read

    return decorate


class Transaction(Reader):
    """The writing connection. Commands run between `begin` and `commit`, each under its own savepoint."""

    def __init__(self, folder: DataFolder) -> None:
        super().__init__(folder)
        for pragma in _WRITING_PRAGMAS:
            self._connection.execute(f"PRAGMA {pragma}")
        self.now = 0
        self.signals: list[object] = []
        self.written: set[str] = set()

    def run(self, sql: str, *params: object) -> int:
        """Execute an INSERT, UPDATE or DELETE, and count the rows that it changed."""
        return self._write(sql, params).rowcount

    def insert(self, table: str, **columns: object) -> int:
        """Add a row, and give its rowid."""
        return self._write(_insert_sql(table, tuple(columns)), tuple(columns.values())).lastrowid or 0

    def signal(self, signal: object) -> None:
        """Tell the actors, once this is committed."""
        self.signals.append(signal)

    def begin(self, now: int) -> None:
        self.now, self.signals, self.written = now, [], set()
        self._execute_or_abort("BEGIN IMMEDIATE")

    def attempt(self, command: Callable[["Transaction"], T]) -> T:
        """Run one command. If it raises, it leaves nothing behind and the transaction goes on."""
        signalled = len(self.signals)
        self._execute_or_abort("SAVEPOINT command")
        try:
            return command(self)
        except Exception as error:
            if not self._connection.in_transaction or _is_the_disks_fault(error):
                raise Aborted(str(error)) from error
            self._execute_or_abort("ROLLBACK TO command")
            del self.signals[signalled:]
            self.forget(self.written)
            raise
        finally:
            if self._connection.in_transaction:
                self._execute_or_abort("RELEASE command")

    def commit(self) -> None:
        """Blocks until the disk has it."""
        self._execute_or_abort("COMMIT")

    def _write(self, sql: str, params: tuple[object, ...]) -> sqlite3.Cursor:
        table = _table_written_by(sql)
        self.written.add(table)
        for answers in self._answers_by_table[table]:
            answers.clear()
        return self._connection.execute(sql, params)

    def _execute_or_abort(self, sql: str) -> None:
        try:
            self._connection.execute(sql)
        except sqlite3.Error as error:
            raise Aborted(str(error)) from error

    def abandon(self) -> None:
        self._connection.rollback()
        self.forget(self.written)


class Aborted(HubError):  # noqa: N818
    """The whole transaction is lost, and none of it may be acknowledged."""

    def __init__(self, cause: str) -> None:
        message = f"The hub cannot write to its database ({cause}). Tell its operator, then try again."
        super().__init__(Code.STORE_UNAVAILABLE, message)
        self.cause = cause


def _is_the_disks_fault(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(
        ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CORRUPT")
    )


@cache
def _insert_sql(table: str, columns: tuple[str, ...]) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


@cache
def _table_written_by(sql: str) -> str:
    match = re.match(r"\s*(?:INSERT (?:OR \w+ )?INTO|UPDATE|DELETE FROM) (\w+)", sql)
    if match is None:
        raise ValueError(f"not a plain INSERT, UPDATE or DELETE: {sql}")
    return match[1]
