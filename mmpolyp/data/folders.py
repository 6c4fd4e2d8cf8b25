"""Plain folders: frames and labels pair by their relative path without the extension."""

from pathlib import Path

from mmpolyp.data.files import index_images
from mmpolyp.data.frames import Frame, Listing
from mmpolyp.data.labels import LabelKind
from mmpolyp.errors import some_of

# The first name is ours; the others are CVC-ClinicDB's and SUN-SEG's. Case does not matter.
FOLDER_NAMES = {
    "image": ("images", "original", "frame"),
    "mask": ("masks", "ground truth", "gt"),
    "scribble": ("scribbles", "scribble"),
}


def find_subfolder(root: Path, content: str) -> Path | None:
    """The folder of `root` that holds its "image", "mask" or "scribble" files."""
    children = {child.name.lower(): child for child in root.iterdir() if child.is_dir()}
    return next((children[name] for name in FOLDER_NAMES[content] if name in children), None)


def list_folder(root: Path) -> Listing:
    image_folder = find_subfolder(root, "image")
    if image_folder is None:
        return Listing(root, problems=[f"{root} has no folder of frames."])
    images, collisions = index_images(image_folder)
    listing = Listing(root, problems=collisions)

    def index_labels(kind: LabelKind) -> dict[str, Path]:
        folder = find_subfolder(root, kind)
        files, listing.label_problems[kind] = index_images(folder) if folder else ({}, [])
        if orphans := [path for name, path in files.items() if name not in images]:
            listing.notices.append(f"Passed over {len(orphans)} {kind} file(s) with no frame: {some_of(orphans)}")
        return files

    masks, scribbles = index_labels("mask"), index_labels("scribble")
    listing.frames = [Frame(name, path, masks.get(name), scribbles.get(name)) for name, path in images.items()]
    return listing
