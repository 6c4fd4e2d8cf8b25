"""Making or extending a data set's folder as one step: whole, or not at all, and losing nothing."""

import filecmp
import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mmpolyp.data.manifest import MANIFEST_FILE
from mmpolyp.errors import UserError

HISTORY_FOLDER = "history"


def is_occupied(out: Path) -> bool:
    return out.is_dir() and any(not path.name.startswith(".") for path in out.iterdir())


def refuse_occupied(out: Path) -> None:
    if is_occupied(out):
        raise UserError(f"{out} is not empty. Choose another --out.")


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A hidden folder whose files enter `out` if the block succeeds. Those that they replace go to `history/N/`."""
    if out.is_file():
        raise UserError(f"{out} is a file. --out takes a folder.")
    is_new = not out.exists()
    stage = out.with_name(f".{out.name}.partial") if is_new else out / ".partial"
    stage.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(stage.with_name(f"{stage.name}.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"Another command is writing to {out}.") from None
    try:
        shutil.rmtree(stage, ignore_errors=True)  # of a command that was killed
        stage.mkdir()
        yield stage
        if is_new:
            stage.rename(out)
        else:
            _merge(stage, out)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)


def _merge(stage: Path, out: Path) -> None:
    """The manifest goes last: until then the folder is the set that it was. A failure undoes the moves."""
    names = [path.relative_to(stage) for path in stage.rglob("*") if path.is_file()]
    names = [name for name in names if not ((out / name).is_file() and filecmp.cmp(stage / name, out / name, False))]
    history = next(path for number in itertools.count(1) if not (path := out / HISTORY_FOLDER / str(number)).exists())
    for name in names:
        if (out / name).exists():
            (history / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(out / name, history / name)
    moved = []
    try:
        for name in sorted(names, key=lambda name: name == Path(MANIFEST_FILE)):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            moved.append(name)
            (stage / name).replace(out / name)
    except BaseException:
        for name in moved:
            if (history / name).exists():
                shutil.copyfile(history / name, out / name)
            else:
                (out / name).unlink(missing_ok=True)
        raise


def copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
