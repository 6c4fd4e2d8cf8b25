"""What `predict` reads, and the files that it writes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmpolyp.data.files import IMAGE_SUFFIXES, VIDEO_SUFFIXES, frame_name, index_images
from mmpolyp.errors import UserError, raise_problems
from mmpolyp.storage import whole_file

RESULTS_FILE, TRACKS_FILE = "results.jsonl", "tracks.jsonl"
RESULTS_FORMAT_VERSION = 1
_SUFFIXES = {
    "image": {"masks": ".png", "overlays": ".jpg", "probabilities": ".png"},
    "video": {"overlays": ".mp4", "tracks": ""},
}


@dataclass(frozen=True)
class Job:
    source: Path
    relative: Path
    """The source's path below the input folder."""

    @property
    def kind(self) -> str:
        return "video" if self.source.suffix.lower() in VIDEO_SUFFIXES else "image"

    def output(self, folder: str) -> Path:
        """Where its "masks", "overlays", "probabilities" or "tracks" go, below the output folder."""
        return folder / self.relative.with_suffix(_SUFFIXES[self.kind][folder])

    def best_frame(self, track: int) -> Path:
        return self.output("tracks") / f"track{track}.jpg"

    def written(self, out: Path) -> list[Path]:
        """Its files from earlier runs."""
        paths = [out / self.output(folder) for folder in _SUFFIXES[self.kind]]
        pictures = paths.pop().glob("track[0-9]*.jpg") if self.kind == "video" else ()
        return [path for path in (*paths, *pictures) if path.exists()]


def plan_jobs(source: Path, out: Path, overwrite: bool) -> list[Job]:
    """One job an image or video, once it is certain that no file would be lost."""
    if out.is_file():
        raise UserError(f"{out} is a file. --out takes a folder.")
    if source.is_dir():
        skipped = [out, *(out / folder for folders in _SUFFIXES.values() for folder in folders)]
        indexes = [index_images(source, skipped, suffixes) for suffixes in (IMAGE_SUFFIXES, VIDEO_SUFFIXES)]
        raise_problems(source, [collision for _, collisions in indexes for collision in collisions])
        jobs = [Job(path, path.relative_to(source)) for files, _ in indexes for path in files.values()]
    elif source.exists():
        jobs = [Job(source, Path(source.name))]
    else:
        raise UserError(f"{source} does not exist.")
    if not jobs:
        raise UserError(f"{source} holds no video, and no JPEG, PNG, BMP, TIFF or WebP image.")

    taken = [path for job in jobs for path in job.written(out)]
    inputs = {job.source.resolve() for job in jobs} if taken else set()
    if any(path.resolve() in inputs for path in taken):
        raise UserError(f"The results in {out} would replace the inputs. Choose another --out.")
    if not overwrite and (taken or any(is_redone for _, is_redone in _earlier_results(out / RESULTS_FILE, jobs))):
        raise UserError(
            f"Earlier results would be replaced, such as {taken[0] if taken else out / RESULTS_FILE}. "
            "Choose another --out, or add --overwrite."
        )
    return jobs


def _earlier_results(path: Path, jobs: Iterable[Job]) -> Iterator[tuple[bytes, bool]]:
    """Each line, and whether one of `jobs` makes it again. A line that a kill or a full disk cut short is dropped."""
    if not path.is_file():
        return
    names, start = {(job.kind, frame_name(job.relative)) for job in jobs}, b'{"format_version"'
    with path.open("rb") as file:
        for line in file:
            if not line.endswith(b"\n") and start.startswith(line[: len(start)]):
                return
            try:
                record = json.loads(line)
                kind = "video" if "video" in record else "image"
                name = frame_name(Path(record[kind]))
            except (ValueError, KeyError, TypeError):
                raise UserError(f"{path} was not written by mmpolyp predict. Choose another --out.") from None
            yield line, (kind, name) in names


def forget_results(out: Path, jobs: Sequence[Job]) -> None:
    """Drop what earlier runs left for files that are predicted again. Results of other files stay."""
    for name in (RESULTS_FILE, TRACKS_FILE) if any(job.kind == "video" for job in jobs) else (RESULTS_FILE,):
        with whole_file(out / name) as partial, partial.open("wb") as file:
            file.writelines(line for line, is_redone in _earlier_results(out / name, jobs) if not is_redone)
    for job in jobs:
        for path in job.written(out):
            path.unlink()


def append_result(path: Path, job: Job, measures: dict[str, Any]) -> dict[str, Any]:
    record = {"format_version": RESULTS_FORMAT_VERSION, job.kind: job.relative.as_posix(), **measures}
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(record) + "\n")
    return record
