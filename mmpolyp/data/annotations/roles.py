"""What the user's label names mean. They say so once, and the set remembers."""

from collections.abc import Sequence
from pathlib import Path

from mmpolyp.data.annotations.shapes import SUGGESTED
from mmpolyp.data.tables import identifier
from mmpolyp.errors import UserError
from mmpolyp.storage import read_versioned_json, write_versioned_json

ROLES = ("polyp", "background", "polyp-free", "ignore")
_FILE_NAME, _FORMAT_VERSION = "labels.json", 1
_DEFAULTS = {
    "polyp": "polyp",
    "background": "background",
    "_background_": "background",
    "polyp-free": "polyp-free",
    SUGGESTED: "ignore",
}


class Roles:
    def __init__(self, data_set: Path, given: Sequence[str] = ()) -> None:
        """`given` holds NAME=ROLE, over what `data_set` remembers. Names are compared without regard to case."""
        stored = data_set / _FILE_NAME
        self._own = read_versioned_json(stored, _FORMAT_VERSION).get("labels", {}) if stored.is_file() else {}
        for item in given:
            name, _, role = item.rpartition("=")
            if not name or identifier(role) not in ROLES:
                raise UserError(f"--labels takes NAME=ROLE, with a role of {', '.join(ROLES)}, not {item!r}.")
            self._own[identifier(name)] = identifier(role)

    def of(self, name: str) -> str | None:
        return self._own.get(identifier(name)) or _DEFAULTS.get(identifier(name))

    def save(self, data_set: Path) -> None:
        """Accepting a model's outlines is a decision about one export, so it is not remembered."""
        if kept := {name: role for name, role in self._own.items() if name != SUGGESTED}:
            write_versioned_json(data_set / _FILE_NAME, _FORMAT_VERSION, {"labels": kept})
