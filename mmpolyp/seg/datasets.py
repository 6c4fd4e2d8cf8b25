"""mmengine data sets over the layouts of `mmpolyp.data`."""

from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from mmengine.dataset import BaseDataset

from mmpolyp.data.frames import Listing
from mmpolyp.data.labels import Encoding
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.sets import LabelledSet, checked_set
from mmpolyp.data.sunseg import list_sunseg
from mmpolyp.errors import UserError
from mmpolyp.registry import DATASETS


@DATASETS.register_module()
class PolypDataset(BaseDataset):
    """A plain folder, a CSV manifest or SUN-SEG. Every file that will be used is checked first.

    Args:
        data_root: The folder or the CSV.
        labels: "mask"; "scribble", which opens a frame's mask only if it has no scribble; or "auto" for masks if
            every frame has one.
        split: The part to use of a set that has parts. None takes every frame.
        holdout: In a set with no "val" part, the share of patients that "train" gives up to "val".
        scribble_encoding: "sunseg", "mmseg", or the values of "unlabelled", "background" and "polyp".
            By default it is inferred from all of the set's scribbles.
        pseudo_labels: A folder of model-made masks, `FRAME_NAME.png`, which take the place of the set's own.
    """

    METAINFO: ClassVar = {"classes": ("background", "polyp"), "palette": [[0, 0, 0], [0, 255, 0]]}

    def __init__(
        self,
        data_root: str | Path,
        labels: str = "auto",
        split: str | None = None,
        holdout: float = 0.0,
        scribble_encoding: str | Encoding | None = None,
        pseudo_labels: str | None = None,
        **kwargs: Any,
    ) -> None:
        self.pseudo_labels = pseudo_labels
        self.labels = labels
        self.split = split
        self.holdout = holdout
        self.scribble_encoding = scribble_encoding
        super().__init__(data_root=str(data_root), **kwargs)

    def list_frames(self) -> Listing:
        return list_frames(Path(self.data_root), self.split)

    def check(self) -> LabelledSet:
        listing = self.list_frames()
        if folder := self.pseudo_labels:
            listing.frames = [replace(frame, mask=Path(folder, f"{frame.name}.png")) for frame in listing.frames]
            listing.label_problems.pop("mask", None)
        return checked_set(listing, self.labels, self.split, self.holdout, self.scribble_encoding)

    def load_data_list(self) -> list[dict[str, Any]]:
        data = self.check()
        if not data.frames:
            raise UserError(f"{self.data_root} has too few patients to hold out {self.holdout:.0%} of them.")
        return [
            {
                "img_path": str(frame.image),
                "frame": frame,
                "frame_name": frame.name,
                "patient": frame.patient or frame.procedure,
                "label_kind": data.kind,
                "encoding": data.encoding,
            }
            for frame in data.frames
        ]


@DATASETS.register_module()
class SunSegDataset(PolypDataset):
    """SUN-SEG, with `PolypDataset`'s arguments.

    Args:
        official: False gives the paper's "train", "val" and "test" by case. True gives "train",
            "test-easy-seen", "test-easy-unseen", "test-hard-seen" and "test-hard-unseen".
        frame_lists: A folder with S2ME's JSON lists, for the paper's exact frames.
    """

    def __init__(self, official: bool = False, frame_lists: str | None = None, **kwargs: Any) -> None:
        self.official = official
        self.frame_lists = Path(frame_lists) if frame_lists else None
        super().__init__(**kwargs)

    def list_frames(self) -> Listing:
        return list_sunseg(Path(self.data_root), self.official, self.frame_lists)
