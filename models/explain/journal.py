"""Finished work, kept beside the output until that is written, so that a run can resume."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from mixexpl.errors import SettingsError
from mixexpl.storage.plans import differences
from models.errors import ModelError


class Journal:
    """JSON values by key. What `add` was given survives a kill, and any thread may call it."""

    def __init__(self, database: sqlite3.Connection, settings: dict[str, Any]) -> None:
        self._database, self._lock = database, threading.Lock()
        self.done = {key: json.loads(text) for key, text in database.execute("SELECT * FROM done")}
        # They are written with the first result, so a run that achieved nothing binds no other.
        self._unwritten = {} if self.done else {"settings": settings}

    def add(self, values: Mapping[str, Any]) -> None:
        with self._lock:
            rows = [
                (key, json.dumps(value)) for key, value in {**self._unwritten, **values}.items()
            ]
            with self._database:
                self._database.executemany("INSERT OR REPLACE INTO done VALUES (?, ?)", rows)
            self.done.update(values)
            self._unwritten = {}


@contextmanager
def journal_for(out: Path, settings: dict[str, Any]) -> Iterator[Journal]:
    """Hold the journal of `out`. It is removed when the block ends well, or if it is empty."""
    path = out.with_name(f"{out.name}.work")
    path.parent.mkdir(parents=True, exist_ok=True)
    settings = json.loads(json.dumps(settings))
    is_spent = False
    try:
        with closing(sqlite3.connect(path, timeout=0, check_same_thread=False)) as database:
            database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; BEGIN EXCLUSIVE; "
                "CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, value TEXT); COMMIT;"
            )
            journal = Journal(database, settings)
            _require_same(journal.done.get("settings", settings), settings, path)
            try:
                yield journal
                is_spent = True
            finally:
                is_spent = is_spent or not journal.done
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise ModelError(f"Another run is still writing {out}.") from error
        raise ModelError(f"Couldn't keep this run's work in {path}: {error}.") from error
    finally:
        if is_spent:
            path.unlink(missing_ok=True)


def _require_same(found: dict[str, Any], settings: dict[str, Any], path: Path) -> None:
    if differing := differences(found, settings):
        raise SettingsError(
            f"{path} holds an unfinished run that differs in: {differing}. "
            "Repeat its command to finish it, name another --out, or delete that file."
        )
