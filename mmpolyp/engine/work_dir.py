"""The work folder: one run at a time, and never a new run over an old one."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from mmengine.dist import barrier, is_main_process

from mmpolyp.errors import UserError
from mmpolyp.storage import locked, read_versioned_json, write_versioned_json

SPLIT_FILE = "split.json"
SPLIT_FORMAT_VERSION = 1
GUIDE_FOLDER = "guide"
_STAGE_FOLDERS = ("stage[12]", "teacher", "baseline", "student", "fold[0-9]*/*")


def holds_run(work_dir: Path) -> bool:
    """A start that failed before its first checkpoint left nothing to lose, and does not count."""
    guide = work_dir / GUIDE_FOLDER
    return holds_stages(work_dir) or _holds_weights(work_dir) or (guide.is_dir() and holds_run(guide))


def holds_stages(work_dir: Path) -> bool:
    return any(_holds_weights(folder) for pattern in _STAGE_FOLDERS for folder in work_dir.glob(pattern))


def _holds_weights(folder: Path) -> bool:
    return any(folder.glob("*.pth")) or (folder / "model.safetensors").is_file()


def refuse_overwriting(work_dir: Path, resume: bool) -> None:
    if work_dir.exists() and not work_dir.is_dir():
        raise UserError(f"{work_dir} is a file, so it cannot be the work folder.")
    if holds_run(work_dir) and not resume:
        raise UserError(f"{work_dir} already holds a run. Continue it with --resume, or choose another --work-dir.")


@contextmanager
def occupied(work_dir: Path) -> Iterator[None]:
    with locked(work_dir, "--work-dir") if is_main_process() else nullcontext():
        barrier()
        yield


def record_split(work_dir: Path, names: dict[str, list[str]]) -> None:
    """Save the names in each part of the data, and refuse to continue a run on other training frames."""
    path = work_dir / SPLIT_FILE
    if path.is_file() and holds_run(work_dir):
        if read_versioned_json(path, SPLIT_FORMAT_VERSION).get("train") != names.get("train"):
            raise UserError(
                f"The run in {work_dir} began on other training frames (see {SPLIT_FILE} there). "
                "Resume it with its own data, or choose another --work-dir."
            )
    elif is_main_process():
        write_versioned_json(path, SPLIT_FORMAT_VERSION, names)
    barrier()
