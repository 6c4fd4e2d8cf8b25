"""The pairs CSV: each row gives a lesion a frame of the student's modality, of the teacher's, or of both."""

import math
from pathlib import Path

from mmpolyp.data.lesions import MODALITIES, Box, Lesion, LesionListing, View, parse_box
from mmpolyp.data.tables import centre_of, identifier, locate, read_rows
from mmpolyp.errors import UserError

KEY_COLUMN = "student_image"
_BOX_COLUMNS = (("box",), ("bbox",), ("x", "y", "w", "h"), ("x", "y", "width", "height"))
_NEEDED_COLUMNS = ("lesion", "label")


def list_pairs_csv(path: Path) -> LesionListing:
    listing = LesionListing(path)
    rows = read_rows(path, KEY_COLUMN)
    if absent := [column for column in _NEEDED_COLUMNS if rows and not any(column in row for _, row in rows)]:
        raise UserError(f"{path} needs a filled column named {' and one named '.join(absent)}.")
    lesions: dict[str, Lesion] = {}
    for line, row in rows:
        problems = _add_row(lesions, row, path.parent, f"{path}, line {line}")
        listing.problems += [f"{path}, line {line}: {problem}" for problem in problems]
    listing.lesions = list(lesions.values())
    if any(lesion.patient for lesion in listing.lesions):
        listing.problems += [
            f"{lesion.where}: lesion {lesion.name} has no patient, as others do. Fill it in, so that folds keep "
            "patients apart."
            for lesion in listing.lesions
            if not lesion.patient
        ]
    return listing


def _add_row(lesions: dict[str, Lesion], row: dict[str, str], folder: Path, where: str) -> list[str]:
    if empty := [column for column in _NEEDED_COLUMNS if column not in row]:
        return [f"the {' and '.join(empty)} cell is empty."]
    name, label, patient = identifier(row["lesion"]), identifier(row["label"]), identifier(row.get("patient", ""))
    lesion = lesions.setdefault(name, Lesion(name, label, where))
    lesion.patient = lesion.patient or patient or None
    lesion.centre = lesion.centre or centre_of(row)
    problems = []
    if patient and patient != lesion.patient:
        problems.append(f"lesion {name} has two patients, {lesion.patient} and {patient}. Give each lesion its own id.")
    elif label != lesion.label:
        problems.append(f"lesion {name} has two labels, {lesion.label!r} and {label!r}. Correct one of them.")
    if "size_mm" in row:
        problems += _set_size(lesion, row["size_mm"])
    if not any(f"{modality}_image" in row for modality in MODALITIES):
        problems.append("the row names no image.")
    for modality in MODALITIES:
        if cell := row.get(f"{modality}_image"):
            try:
                box = _box(row, modality)
            except UserError as error:
                problems.append(str(error))
                box = None
            view = View(cell.replace("\\", "/"), locate(folder, cell), box)
            if view not in lesion.views[modality]:  # one frame may stand beside several of the other modality
                lesion.views[modality].append(view)
    return problems


def _box(row: dict[str, str], modality: str) -> Box | None:
    """In one column or in four, which are the modality's own or serve both."""
    for prefix in (f"{modality}_", ""):
        for columns in _BOX_COLUMNS:
            if prefix + columns[-1] in row and prefix + columns[0] in row:
                return parse_box(",".join(row.get(prefix + column, "?") for column in columns))
    return None


def _set_size(lesion: Lesion, cell: str) -> list[str]:
    try:
        size = float(cell.lower().removesuffix("mm").replace(",", "."))
    except ValueError:
        size = math.nan
    if not 0 < size < 1000:
        return [f"the size {cell!r} is not a number of millimetres."]
    if not math.isnan(lesion.size_mm) and size != lesion.size_mm:
        return [f"lesion {lesion.name} has two sizes, {lesion.size_mm:g} and {size:g} mm. Correct one of them."]
    lesion.size_mm = size
    return []
