"""Finished work, kept beside the output until that is written, so that a run can resume."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from mixexpl.errors import SettingsError
from mixexpl.storage.files import sole_writer
from mixexpl.storage.locking import differences
from models.errors import ModelError


class _Done(Mapping[str, Any]):
    """The journal's values, which stay on disk until they are asked for."""

    def __init__(self, database: sqlite3.Connection, lock: threading.Lock) -> None:
        self._database, self._lock = database, lock

    def _ask(self, query: str, *values: str) -> list[Any]:
        with self._lock:
            return [answer for (answer,) in self._database.execute(query, values)]

    def __getitem__(self, key: str) -> Any:
        if not (found := self._ask("SELECT value FROM done WHERE key = ?", key)):
            raise KeyError(key)
        return json.loads(found[0])

    def __iter__(self) -> Iterator[str]:
        return iter(self._ask("SELECT key FROM done"))

    def __len__(self) -> int:
        return self._ask("SELECT count(*) FROM done")[0]


class Journal:
    """JSON values by key. What `add` was given survives a kill, and any thread may call it."""

    def __init__(self, database: sqlite3.Connection, settings: dict[str, Any]) -> None:
        self._database, self._lock = database, threading.Lock()
        self.done = _Done(database, self._lock)
        # They are written with the first result, so a run that achieved nothing binds no other.
        self._unwritten = {} if self.done else {"settings": settings}

    def add(self, values: Mapping[str, Any]) -> None:
        with self._lock:
            rows = [
                (key, json.dumps(value)) for key, value in {**self._unwritten, **values}.items()
            ]
            with self._database:
                self._database.executemany("INSERT OR REPLACE INTO done VALUES (?, ?)", rows)
            self._unwritten = {}


@contextmanager
def _database(path: Path | str) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout=0, check_same_thread=False)) as database:
        # In exclusive mode the log needs no shared memory, which network disks lack.
        database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; "
            "CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, value TEXT);"
        )
        yield database


@contextmanager
def journal_for(
    out: Path | None, settings: dict[str, Any], *, overwrite: bool = True
) -> Iterator[Journal]:
    """Hold `out` and its journal, which is removed when the block ends well, or if it is empty.

    With no `out`, the journal is in memory.
    """
    if out is None:
        with _database(":memory:") as database:
            yield Journal(database, settings)
        return
    path = out.with_name(f"{out.name}.work")
    is_spent = False
    with sole_writer(out, overwrite=overwrite):
        try:
            with _database(path) as database:
                journal = Journal(database, settings)
                if differing := differences(journal.done.get("settings", settings), settings):
                    raise SettingsError(
                        f"{path} holds an unfinished run that differs in: {differing}. "
                        "Repeat its command to finish it, name another --out, or delete that file."
                    )
                try:
                    yield journal
                    is_spent = True
                finally:
                    is_spent = is_spent or not journal.done
        except sqlite3.Error as error:
            raise ModelError(f"Couldn't keep this run's work in {path}: {error}.") from error
        finally:
            if is_spent:
                path.unlink(missing_ok=True)
