"""Models by name: the package's own, and those of the zoo that MMPOLYP_ZOO names. Indexes are in OpenMMLab's format."""

import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from mmpolyp.deploy.downloads import check_file, fetch_file, fetch_index, is_url
from mmpolyp.errors import UserError
from mmpolyp.storage import check_format_version

BUNDLED = "polyp_small"
INDEX_FILE, FORMAT_VERSION = "model-index.yml", 1
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]*"
_PACKAGE = Path(__file__).resolve().parents[1]

ModelName = str | PathLike[str] | None
"""A model file, a work folder, a name in a zoo, or None for the bundled model."""


@dataclass(frozen=True)
class Entry:
    name: str
    task: str
    weights: str
    """A path or a URL."""
    sha256: str
    size: int
    scores: dict[str, dict[str, float]]
    """By data set and measure."""

    def fetch(self) -> Path:
        if is_url(self.weights):
            return fetch_file(self.weights, self.sha256, self.size)
        check_file(Path(self.weights), self.sha256, self.weights)
        return Path(self.weights)


def find_model(model: ModelName) -> Path:
    """A path that exists wins over a name."""
    if model is not None and (Path(model).exists() or not re.fullmatch(NAME_PATTERN, str(model))):
        return Path(model) / "model.safetensors" if Path(model).is_dir() else Path(model)
    names = []
    for entry in entries():
        if entry.name == str(model or BUNDLED):
            return entry.fetch()
        names.append(entry.name)
    near = difflib.get_close_matches(str(model), names, cutoff=0.5) or names[:5]
    raise UserError(
        f"There is no model at {model}, and none of that name. Near names: {', '.join(near)}. "
        "`mmpolyp models` lists them all."
    )


def entries() -> Iterator[Entry]:
    """The package's come first, so they need no network."""
    yield from read_zoo(str(_PACKAGE))
    if zoo := os.environ.get("MMPOLYP_ZOO"):
        yield from read_zoo(zoo.removesuffix(INDEX_FILE).rstrip("/") or ".")


def read_zoo(zoo: str) -> list[Entry]:
    """`zoo` is the folder or URL that holds the index."""
    try:
        index = _read_yaml(f"{zoo}/{INDEX_FILE}")
        metafiles = [index, *(_read_yaml(f"{zoo}/{name}") for name in index.get("Import", ()))]
        return [_entry(zoo, model) for metafile in metafiles for model in metafile.get("Models", ())]
    except UserError:
        raise
    except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise UserError(f"The zoo {zoo} is damaged: {fault}. `mmpolyp publish` writes one.") from None


def _read_yaml(source: str) -> Any:
    if not is_url(source) and not Path(source).is_file():
        raise UserError(f"{source} does not exist. MMPOLYP_ZOO names the folder or URL of a zoo.")
    return yaml.safe_load(fetch_index(source) if is_url(source) else Path(source).read_bytes())


def _entry(zoo: str, model: dict[str, Any]) -> Entry:
    about, weights = model["Metadata"], str(model["Weights"])
    check_format_version(f"{model['Name']} in {zoo}", int(about["Format Version"]), FORMAT_VERSION)
    if not re.fullmatch("[0-9a-f]{64}", about["SHA256"]):
        raise ValueError(f"{model['Name']} has no valid SHA256")
    scores = {
        str(result["Dataset"]): {str(measure): float(value) for measure, value in result["Metrics"].items()}
        for result in model.get("Results") or ()
    }
    source = weights if is_url(weights) else f"{zoo}/{weights}"
    return Entry(str(model["Name"]), str(about["Task"]), source, about["SHA256"], int(about["File Size"]), scores)
