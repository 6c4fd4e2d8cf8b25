"""What `predict` reads, and the files that it writes."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmpolyp.data.files import frame_name, index_images
from mmpolyp.errors import UserError, raise_problems
from mmpolyp.storage import write_whole

RESULTS_FILE = "results.jsonl"
RESULTS_FORMAT_VERSION = 1
_SUFFIXES = {"masks": ".png", "overlays": ".jpg", "probabilities": ".png"}


@dataclass(frozen=True)
class Job:
    image: Path
    relative: Path
    """The image's path below the input folder."""

    def output(self, kind: str) -> Path:
        """Where its "masks", "overlays" or "probabilities" file goes, below the output folder."""
        return kind / self.relative.with_suffix(_SUFFIXES[kind])


def plan_jobs(source: Path, out: Path, overwrite: bool) -> list[Job]:
    """One job an image, once it is certain that no file would be lost."""
    if out.is_file():
        raise UserError(f"{out} is a file. --out takes a folder.")
    if source.is_dir():
        images, collisions = index_images(source, skip=[out, *(out / kind for kind in _SUFFIXES)])
        raise_problems(source, collisions)
        jobs = [Job(path, path.relative_to(source)) for path in images.values()]
    elif source.exists():
        jobs = [Job(source, Path(source.name))]
    else:
        raise UserError(f"{source} does not exist.")
    if not jobs:
        raise UserError(f"{source} holds no JPEG, PNG, BMP, TIFF or WebP image.")

    taken = [path for job in jobs for kind in _SUFFIXES if (path := out / job.output(kind)).exists()]
    inputs = {job.image.resolve() for job in jobs} if taken else set()
    if any(path.resolve() in inputs for path in taken):
        raise UserError(f"The results in {out} would replace the input images. Choose another --out.")
    if not overwrite and (taken or any(is_redone for _, is_redone in _earlier_results(out, jobs))):
        raise UserError(
            f"Earlier results would be replaced, such as {taken[0] if taken else out / RESULTS_FILE}. "
            "Choose another --out, or add --overwrite."
        )
    return jobs


def _earlier_results(out: Path, jobs: Iterable[Job]) -> list[tuple[bytes, bool]]:
    """Each line of the results file, and whether one of `jobs` makes it again."""
    path = out / RESULTS_FILE
    names = {frame_name(job.relative) for job in jobs}
    try:
        lines = path.read_bytes().splitlines(keepends=True) if path.is_file() else []
        return [(line, frame_name(Path(json.loads(line)["image"])) in names) for line in lines]
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} was not written by mmpolyp predict. Choose another --out.") from None


def forget_results(out: Path, jobs: Sequence[Job]) -> None:
    """Drop what earlier runs left for frames that are predicted again. Results of other frames stay."""
    write_whole(out / RESULTS_FILE, b"".join(line for line, is_redone in _earlier_results(out, jobs) if not is_redone))
    for job in jobs:
        (out / job.output("probabilities")).unlink(missing_ok=True)


def append_result(out: Path, job: Job, measures: dict[str, Any]) -> None:
    record = {"format_version": RESULTS_FORMAT_VERSION, "image": job.relative.as_posix(), **measures}
    with (out / RESULTS_FILE).open("a", encoding="utf-8") as file:
        file.write(json.dumps(record) + "\n")
