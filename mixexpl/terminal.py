"""What both commands share: consoles, progress bars, safe text and error reports."""

import io
import logging
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import typer
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from corpora.errors import DataError
from mixexpl.errors import CorpusError, SettingsError
from perturb.errors import DeviceError, PerturbError

results = Console(markup=False, highlight=False, emoji=False)
messages = Console(markup=False, highlight=False, emoji=False, stderr=True)

# Control characters other than tab and line ends, and those that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(message: str) -> None:
    """Tell the user something that is not a result."""
    messages.print(printable(message), soft_wrap=True)


def progress_bars(*, show: bool = True) -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=messages,
        disable=not show,
    )


def split_commas(values: Iterable[str] | None) -> list[str]:
    """The names in a repeatable option, each of which may be a comma-separated list."""
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


@contextmanager
def resumable(message: str = "Stopped. The same command resumes.") -> Iterator[None]:
    """On Ctrl-C, say how to go on."""
    try:
        yield
    except KeyboardInterrupt:
        say(message)
        raise


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def reporting(*expected: type[Exception]) -> Iterator[None]:
    """Turn the errors that a user can mend into one message and an exit status."""
    reported: tuple[type[Exception], ...] = (
        SettingsError,
        CorpusError,
        DataError,
        OSError,
        PerturbError,
        *expected,
    )
    logging.getLogger("corpora").handlers = [_Notices()]
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack the user's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush to it again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except reported as error:
        say(f"Error: {error}")
        raise typer.Exit(2 if isinstance(error, SettingsError | DeviceError) else 1) from error
