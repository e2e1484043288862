"""Reading data: tables with named columns for `fit`, and plain arrays for `solve`."""

from symgrad.tables.headers import identifier, match_headers, resembling
from symgrad.tables.sources import open_table, read_array
from symgrad.tables.table import Columns, DataTable
