"""Any table, in or out."""

from typing import TYPE_CHECKING

from corpora.lazy import lazy_names

if TYPE_CHECKING:
    from corpora.tables.reader import read_chunks, read_table
    from corpora.tables.source import Source
    from corpora.tables.table import Table
    from corpora.tables.writer import write_chunks, write_table

__all__ = ["Source", "Table", "read_chunks", "read_table", "write_chunks", "write_table"]
__getattr__ = lazy_names(
    __name__,
    Source="source",
    Table="table",
    read_chunks="reader",
    read_table="reader",
    write_chunks="writer",
    write_table="writer",
)
