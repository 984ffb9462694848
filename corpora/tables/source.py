"""Where a table is, and how to read it: one value, from a command down to the reader."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, Self, TypeAlias, TypedDict, Unpack, runtime_checkable


class HowToRead(TypedDict, total=False):
    """The keywords of every public function that reads a table."""

    encoding: str
    sheet: str | None


@runtime_checkable
class Frame(Protocol):
    """A table in memory: a pandas DataFrame, a `Dataset` or `DatasetDict`, or an Arrow table."""

    @property
    def shape(self) -> Any: ...


@dataclass(frozen=True)
class Source:
    #: A path, a glob, or a name that its reader knows, such as `ecqa:test`.
    name: str
    #: Of a text file.
    encoding: str = "utf-8"
    #: Of a workbook.
    sheet: str | None = None
    #: If there is one, it is the table, and `name` is only for messages.
    frame: Frame | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return Path(self.name)

    def at(self, name: str | Path) -> Self:
        """Another table, read in the same way."""
        return self if str(name) == self.name else replace(self, name=str(name), frame=None)


Place: TypeAlias = Source | str | Path | Frame
Places: TypeAlias = Place | Sequence[Place]


def as_source(place: Place, **how: Unpack[HowToRead]) -> Source:
    if unknown := how.keys() - HowToRead.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if isinstance(place, Frame):
        place = Source(f"<{type(place).__name__}>", frame=place)
    return replace(place if isinstance(place, Source) else Source(str(place)), **how)


def as_sources(places: Places | None, **how: Unpack[HowToRead]) -> list[Source]:
    each = [places] if isinstance(places, Source | str | Path | Frame) else places or ()
    return [as_source(place, **how) for place in each]


def take_how(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the keywords of `HowToRead` from other options, and give them."""
    return {name: options.pop(name) for name in HowToRead.__optional_keys__ & options.keys()}
