"""Rows of a CSV file, as spreadsheets save them."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from mmpolyp.errors import UserError
from mmpolyp.storage import write_whole

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u200e\u200f\ufeff"))
_MISSING_CELLS = ("", "na", "n/a", "#n/a", "nan", "null", "-")


def read_lines(path: Path) -> list[str]:
    try:
        return io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except UnicodeDecodeError:
        raise UserError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None


def read_rows(path: Path, key_column: str) -> list[tuple[int, dict[str, str]]]:
    """Each row that is not blank, with its line number. Its filled cells are trimmed text, by lower-case column.

    The header is the first line with a `key_column` cell, and that line settles the delimiter.
    """
    lines = read_lines(path)
    try:
        header_index, delimiter, header = _find_header(path, lines, key_column)
        reader = csv.reader(lines[header_index + 1 :], delimiter=delimiter, skipinitialspace=True)
        rows = [(header_index + 1 + reader.line_num, [_text(cell) for cell in row]) for row in reader]
    except csv.Error as error:
        raise UserError(f"{path} cannot be read as CSV: {error}.") from None
    if repeated := sorted({name for name in header if name and header.count(name) > 1}):
        raise UserError(f"{path} has more than one column named {', '.join(repeated)}.")
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise UserError(
                f"{path}, line {line}: more cells than the header has. Quote any cell that holds {delimiter!r}."
            )
    filled = [
        (line, {name: cell for name, cell in zip(header, cells, strict=False) if cell.lower() not in _MISSING_CELLS})
        for line, cells in rows
    ]
    return [(line, row) for line, row in filled if row]


def _text(cell: str) -> str:
    """Trimmed, and without the apostrophe that `write_rows` puts before what looks like a formula."""
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def has_column(path: Path, column: str) -> bool:
    lines = read_lines(path)
    try:
        return bool(_find_header(path, lines, column))
    except (UserError, csv.Error):
        return False


def _find_header(path: Path, lines: list[str], key_column: str) -> tuple[int, str, list[str]]:
    def candidates() -> Iterator[tuple[int, str, list[str]]]:
        for index, line in enumerate(lines[: _LINES_ABOVE_HEADER + 1]):
            for delimiter in _DELIMITERS:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                yield index, delimiter, ["_".join(cell.lower().split()) for cell in cells]

    for candidate in candidates():
        if key_column in candidate[2]:
            return candidate
    raise UserError(f"{path} has no header with a column named {key_column!r}.")


def identifier(cell: str) -> str:
    """`P01` and `p01` are one patient, and `Adenoma` is `adenoma`. Ids are text, so `011` is not `11`."""
    return " ".join(unicodedata.normalize("NFKC", cell).translate(_INVISIBLE).lower().split())


def locate(folder: Path, cell: str) -> Path:
    """The file under either spelling of its accents, whichever system wrote the path."""
    text = cell.replace("\\", "/")
    spellings = [text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)]
    return folder / next((spelling for spelling in spellings if os.path.lexists(folder / spelling)), text)


def as_text(cell: str) -> str:
    """What a spreadsheet would run as a formula gets an apostrophe before it."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def write_rows(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """A CSV that spreadsheets open as UTF-8."""
    stream = io.StringIO()
    csv.writer(stream).writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    write_whole(path, stream.getvalue().encode("utf-8-sig", errors="surrogateescape"))


def centre_of(row: Mapping[str, str]) -> str | None:
    return next((identifier(row[column]) for column in ("centre", "center", "hospital") if column in row), None)
