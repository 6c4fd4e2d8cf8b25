"""CPC-Paired's layout (Wang et al., 2021): `{White_light,NBI}/CLASS/LESION-FRAME.png`, with boxes apart."""

import io
import re
from pathlib import Path

import xlrd

from mmpolyp.data.files import list_files
from mmpolyp.data.lesions import MODALITIES, Box, Lesion, LesionListing, Modality, View, parse_box
from mmpolyp.data.tables import identifier, read_lines
from mmpolyp.errors import UserError

_FOLDER_NAMES: dict[Modality, str] = {"student": "White_light", "teacher": "NBI"}
_WORKBOOKS = ("position_label.xlt", "position_label.xls")
_BOX_ROW = re.compile(r"""["'\s]*([^"']+?\.[A-Za-z]{3,4})["',;\s]+(.*?)["',;\s]*""")


def modality_folder(root: Path, modality: Modality) -> Path | None:
    wanted = _FOLDER_NAMES[modality].lower()
    return next((child for child in root.iterdir() if child.is_dir() and child.name.lower() == wanted), None)


def list_cpc_paired(root: Path) -> LesionListing:
    listing = LesionListing(root)
    lesions: dict[str, Lesion] = {}
    for modality in MODALITIES:
        if not (folder := modality_folder(root, modality)):
            continue
        boxes = _read_boxes(root, modality, listing.problems)
        if boxes is None:
            listing.notices.append(
                f"{folder} has no boxes, so its frames are used whole. Boxes are read from {root / _WORKBOOKS[0]} "
                f"or {root / _FOLDER_NAMES[modality]}.csv."
            )
        for path in list_files(folder):
            if path.parent == folder:
                listing.problems.append(f"{path}: is in no class folder. Move it into one, or remove it.")
                continue
            label, name = identifier(path.relative_to(folder).parts[0]), identifier(path.stem.split("-")[0])
            lesion = lesions.setdefault(name, Lesion(name, label, str(path)))
            if label != lesion.label:
                listing.problems.append(f"{path}: lesion {name} has two labels, {lesion.label!r} and {label!r}.")
            if boxes is not None and path.name not in boxes:
                listing.problems.append(f"{path}: has no box, as other frames do. Add a row for it.")
            lesion.views[modality].append(View(path.relative_to(root).as_posix(), path, (boxes or {}).get(path.name)))
    listing.lesions = list(lesions.values())
    return listing


def _read_boxes(root: Path, modality: Modality, problems: list[str]) -> dict[str, Box] | None:
    """By file name, from rows of a name and `[x,y,w,h]`. Other rows, such as a header, are passed over."""
    table = root / f"{_FOLDER_NAMES[modality]}.csv"
    if table.is_file():
        rows = read_lines(table)
    elif workbook := next((root / name for name in _WORKBOOKS if (root / name).is_file()), None):
        table, rows = workbook, _sheet_rows(workbook, MODALITIES.index(modality))
    else:
        return None
    boxes: dict[str, Box] = {}
    for line, row in enumerate(rows, start=1):
        if match := _BOX_ROW.fullmatch(row):
            try:
                box = parse_box(match[2])
            except UserError as error:
                problems.append(f"{table}, row {line}: {error}")
                continue
            if boxes.setdefault(re.split(r"[/\\]", match[1])[-1], box) != box:
                problems.append(f"{table}, row {line}: {match[1]} has two boxes. Keep one.")
    return boxes


def _sheet_rows(path: Path, sheet: int) -> list[str]:
    try:
        rows = xlrd.open_workbook(path, logfile=io.StringIO()).sheet_by_index(sheet).get_rows()
        return [",".join(str(cell.value) for cell in row) for row in rows]
    except Exception as error:  # damaged workbooks raise many types
        raise UserError(f"{path} cannot be read as a workbook with a white-light and an NBI sheet: {error}") from None
