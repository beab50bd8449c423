"""Tables as people save them: CSV, TSV, whitespace-separated text and xlsx.

Importing this package does not load pandas; reading a table does.
"""

from neuronet.data.tables.columns import tidy_frame
from neuronet.data.tables.names import find_column, spelling
from neuronet.data.tables.options import ReadOptions
from neuronet.data.tables.reading import TABLE_SUFFIXES, read_table, read_table_bytes
from neuronet.data.tables.writing import csv_text, write_csv

__all__ = [
    "TABLE_SUFFIXES",
    "ReadOptions",
    "csv_text",
    "find_column",
    "read_table",
    "read_table_bytes",
    "spelling",
    "tidy_frame",
    "write_csv",
]
