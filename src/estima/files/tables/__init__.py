"""Tables of numbers, as spreadsheets save them."""

from estima.files.tables.reading import read_table as read_table
from estima.files.tables.table import Table as Table
from estima.files.tables.writing import unquoted as unquoted
from estima.files.tables.writing import write_table as write_table
from estima.files.tables.writing import write_with_column as write_with_column
