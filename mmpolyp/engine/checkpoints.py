"""Reading checkpoints without running code from them.

mmengine retries a refused pickle without restriction, and `Runner.resume` executes a config stored in
the checkpoint. A path passed through `restricted` goes to the loader here, which does neither.
"""

import pickle
import re
import zipfile
from pathlib import Path
from typing import Any
from unittest import mock

import safetensors.torch
from mmengine.runner import CheckpointLoader

from mmpolyp.data.files import natural_order
from mmpolyp.engine.unpickling import load_restricted
from mmpolyp.errors import UserError

_SCHEME = "restricted:"


def restricted(source: str | Path) -> str:
    """A name for a file or URL that any mmengine loader opens with restricted unpickling."""
    return _SCHEME + str(source).removeprefix(_SCHEME)


@CheckpointLoader.register_scheme(_SCHEME)
def load_from_restricted(source: str, map_location: Any = None) -> dict[str, Any]:
    return read_checkpoint(source)


def read_checkpoint(source: str | Path) -> dict[str, Any]:
    """A `.pth` or `.safetensors` file, a URL or an mmengine zoo name, on the CPU."""
    source = str(source).removeprefix(_SCHEME)
    try:
        checkpoint = _download(source) if "://" in source else _read_file(Path(source).expanduser())
    except pickle.UnpicklingError:
        raise UserError(
            f"{source} was refused: it is no checkpoint of plain tensors and numbers, and loading it could run code."
        ) from None
    except FileNotFoundError:
        raise UserError(f"{source} does not exist.") from None
    except Exception as error:  # damaged archives and failed downloads raise many types
        advice = " Download it on another machine and give the file's path instead." if "://" in source else ""
        raise UserError(f"{source} cannot be loaded ({error}).{advice}") from None
    if not isinstance(checkpoint, dict):
        raise UserError(f"{source} holds no weights.")
    if isinstance(checkpoint.get("meta"), dict):
        checkpoint["meta"].pop("config", None)
    return checkpoint


def _read_file(path: Path) -> Any:
    if path.suffix == ".safetensors":
        return safetensors.torch.load(path.read_bytes())
    with path.open("rb") as file:
        return load_restricted(file)


def _download(source: str) -> Any:
    with mock.patch("torch.load", lambda path, *_, **__: _read_file(Path(path))):
        return CheckpointLoader.load_checkpoint(source, map_location="cpu")


def latest_checkpoint(work_dir: Path) -> Path | None:
    """The last whole checkpoint, found by name, so that a work folder can be moved."""
    candidates = [path for path in work_dir.glob("*.pth") if re.fullmatch(r"(iter|epoch)_\d+", path.stem)]
    candidates.sort(key=lambda path: natural_order(path.name))
    if (pointer := work_dir / "last_checkpoint").is_file():
        candidates.append(work_dir / Path(pointer.read_text().strip()).name)
    return next((path for path in reversed(candidates) if path.is_file() and zipfile.is_zipfile(path)), None)
