"""Rows of a CSV file, as spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from mmpolyp.errors import UserError

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20


def read_rows(path: Path, key_column: str) -> list[tuple[int, dict[str, str]]]:
    """Each row that is not blank, with its line number. Cells are trimmed text; column names are lower case.

    The header is the first line with a `key_column` cell, and that line settles the delimiter.
    """
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
        header_index, delimiter, header = _find_header(path, lines, key_column)
        reader = csv.reader(lines[header_index + 1 :], delimiter=delimiter, skipinitialspace=True)
        rows = [(header_index + 1 + reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except UnicodeDecodeError:
        raise UserError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except csv.Error as error:
        raise UserError(f"{path} cannot be read as CSV: {error}.") from None
    if repeated := sorted({name for name in header if name and header.count(name) > 1}):
        raise UserError(f"{path} has more than one column named {', '.join(repeated)}.")
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise UserError(
                f"{path}, line {line}: more cells than the header has. Quote any cell that holds {delimiter!r}."
            )
    return [(line, dict(zip(header, cells, strict=False))) for line, cells in rows if any(cells)]


def _find_header(path: Path, lines: list[str], key_column: str) -> tuple[int, str, list[str]]:
    def candidates() -> Iterator[tuple[int, str, list[str]]]:
        for index, line in enumerate(lines[: _LINES_ABOVE_HEADER + 1]):
            for delimiter in _DELIMITERS:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                yield index, delimiter, [cell.strip().lower() for cell in cells]

    for candidate in candidates():
        if key_column in candidate[2]:
            return candidate
    raise UserError(f"{path} has no header with a column named {key_column!r}.")
