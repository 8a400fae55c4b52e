"""The one reader of users' files."""

from hintsight.tables.reading import read_table
from hintsight.tables.table import Record, Table

__all__ = ["Record", "Table", "read_table"]
