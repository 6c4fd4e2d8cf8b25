"""Finding the frame that an annotation was drawn on."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from mmpolyp.data.annotations.exports import Export
from mmpolyp.data.annotations.shapes import Annotation
from mmpolyp.data.files import IMAGE_SUFFIXES, frame_name, list_files, video_frame_name
from mmpolyp.data.images import write_image
from mmpolyp.data.tables import identifier, locate
from mmpolyp.errors import UserError
from mmpolyp.storage import write_whole

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


class Found(NamedTuple):
    path: Path
    name: str
    """What to call it in the set."""
    video: str | None = None
    video_frame: int | None = None


def _loosely(text: str) -> str:
    """As Label Studio stores an upload's name: spaces become underscores, and other signs are dropped."""
    return re.sub(r"[^-\w.]", "", identifier(text).replace(" ", "_"))


def _stem(name: str) -> str:
    stem, suffix = os.path.splitext(name)  # noqa: PTH122 (a tool's name for a frame may be no valid path)
    return stem if suffix.lower() in IMAGE_SUFFIXES else name


class FrameFinder:
    """Looks where the user says; then where the export says, inside it, and around it."""

    def __init__(self, images: Path | None, scratch: Path, skip: Path) -> None:
        if images and not images.exists():
            raise UserError(f"{images} does not exist.")
        self._given = images
        self._scratch = scratch
        self._skip = skip
        self._index = cache(self._index_folder)
        self._embedded = 0
        self._wanted: dict[Path, dict[int, Path]] = defaultdict(dict)

    def find(self, annotation: Annotation, file: Path, export: Export) -> Found:
        folder = self._given if self._given and self._given.is_dir() else None
        if annotation.video_frame is not None and (video := self._video(annotation, export)):
            return self._in_video(video, annotation.video_frame)
        if folder and (found := self._search(folder, annotation.image, file.relative_to(export.root).parent)):
            return found
        stated = Path(os.path.normpath(locate(file.parent, annotation.image)))
        if os.path.isfile(stated):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return Found(stated, _name_below(export.root, stated))
        if annotation.embedded:
            return self._from_bytes(annotation.embedded(), file.relative_to(export.root), annotation.image)
        # Every video has a frame_N, so one that lies around could be another's.
        for place in dict.fromkeys([export.root, *([export.home] if annotation.video_frame is None else [])]):
            if found := self._search(place, annotation.image, file.relative_to(export.root).parent):
                return _of_video(found, annotation)
        wanted = f"video {annotation.video or ''}".strip() if annotation.video_frame is not None else "frames' folder"
        raise UserError(f"its frame was not found. Give the {wanted} as --images.")

    def _index_folder(self, folder: Path) -> dict[str, list[Path]]:
        index = defaultdict(list)
        try:
            for path in list_files(folder, [self._skip]):
                index[_loosely(path.stem)].append(path)
        except OSError as error:
            raise UserError(f"{error.filename} cannot be searched. Give the frames' own folder as --images.") from None
        return dict(index)

    def _search(self, folder: Path, reference: str, below: Path) -> Found | None:
        """The file of that name. Of several, the one whose path ends most like the reference."""
        *parents, name = (*below.parts, *PurePosixPath(reference).parts) or ("",)
        for spelling in (name, _UPLOAD_PREFIX.sub("", name)):
            if candidates := self._index(folder).get(_loosely(_stem(spelling))):
                likeness = [_likeness(path, parents, spelling) for path in candidates]
                best, *rivals = [path for path, own in zip(candidates, likeness, strict=True) if own == max(likeness)]
                if rivals:
                    raise UserError(f"its frame {name} could be {best} or {rivals[0]}. Rename one, or narrow --images.")
                return Found(best, _name_below(folder, best))
        return None

    def _from_bytes(self, content: bytes, file: Path, reference: str) -> Found:
        self._embedded += 1
        suffix = PurePosixPath(reference).suffix.lower()
        path = self._scratch / f"embedded{self._embedded}{suffix if suffix in IMAGE_SUFFIXES else '.png'}"
        write_whole(path, content)
        return Found(path, _name_below(Path(), file))

    def _video(self, annotation: Annotation, export: Export) -> Path | None:
        if self._given and self._given.is_file():
            return self._given
        name = PurePosixPath(annotation.video or ".").name
        places = filter(None, (self._given, export.home))
        return next((place / name for place in places if (place / name).is_file()), None)

    def _in_video(self, video: Path, index: int) -> Found:
        path = self._scratch / f"video{list(self._wanted | {video: {}}).index(video)}" / f"{index}.png"
        self._wanted[video][index] = path
        return Found(path, video_frame_name(video.name, index), video.name, index)

    def decode_videos(self) -> None:
        """Write the video frames that `find` promised, going through each video once."""
        for video, wanted in self._wanted.items():
            from mmpolyp.data.video import read_video

            last = max(wanted)
            for frame in read_video(video):
                if frame.index in wanted:
                    write_image(wanted[frame.index], frame.rgb())
                if frame.index == last:
                    break
            else:
                raise UserError(f"{video} ends before frame {last}, which is annotated. Is it the task's video?")


def _of_video(found: Found, annotation: Annotation) -> Found:
    """CVAT calls the frames of every video `frame_N`."""
    if annotation.video_frame is None or not annotation.video:
        return found
    video = PurePosixPath(annotation.video)
    return Found(found.path, video_frame_name(video.name, annotation.video_frame), video.name, annotation.video_frame)


def _likeness(path: Path, parents: Sequence[str], name: str) -> tuple[bool, int, bool, bool]:
    pairs = zip(reversed(path.parent.parts), reversed(parents), strict=False)
    shared = next((count for count, (own, given) in enumerate(pairs) if identifier(own) != identifier(given)), 99)
    is_label_file = path.parent.name.lower() in ("masks", "scribbles", "overlays")
    return not is_label_file, shared if parents else 0, _loosely(path.name) == _loosely(name), path.name == name


def _name_below(root: Path, path: Path) -> str:
    """Its path from `root`, or from the last `images` folder in that."""
    parts = Path(os.path.relpath(path, root)).parts
    start = max((index + 1 for index, part in enumerate(parts[:-1]) if part.lower() in ("images", "..")), default=0)
    return frame_name(Path(*parts[start:]))
