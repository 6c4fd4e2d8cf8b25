"""Runs each page's `mmpolyp` commands and Python blocks in order, on phantom frames and shrunken recipes."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from exports import LINES, labelme, write_video
from support import QUICK, REPOSITORY, TINY_CLASSIFIER, steps

from mmpolyp.data.images import read_image
from mmpolyp.data.phantoms import write_phantoms

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
BLOCK = re.compile(r"```(bash|python)\n(.*?)```", re.DOTALL)
SMALL_SAM = ["pseudo_labeller.model_name=facebook/sam2.1-hiera-tiny", "pseudo_labeller.size=128"]


@pytest.fixture
def users_files(trained, distilled, pairs):
    """Under the names that the docs give them."""
    write_phantoms(Path("DATA"), 6, seed=0, size=256)
    for names, source in (
        ("VAL DENSE_SET", "DATA"),
        ("FRAMES crops", "DATA/images"),
        ("PREDICTIONS MASKS", "DATA/masks"),
    ):
        for name in names.split():
            shutil.copytree(source, name)
    shutil.copytree(trained, "run")
    shutil.copytree(distilled, "classifier")
    shutil.copytree(pairs.parent, ".", dirs_exist_ok=True)
    shutil.copy("pairs.csv", "other_hospital.csv")
    frames = [read_image(path) for path in sorted(Path("FRAMES").iterdir())]
    shutil.copy(next(Path("FRAMES").iterdir()), "frame.jpg")
    write_video(Path("clip.mp4"), frames[:1] * 4)
    for number, frame in enumerate(frames):
        write_video(Path(f"videos/{number}.mp4"), [frame] * 2)
    for number in range(12):
        labelme(Path("EXPORT"), f"drawn{number}", LINES, seed=number)
    return {"rgb": frames[0]}


def shrunk(words):
    if words[0] == "demo":
        return [*words, "--cfg-options", *QUICK, *steps(2)]
    if words[0] not in ("train", "selftrain", "crossval"):
        return words
    shutil.rmtree(words[words.index("--work-dir") + 1], ignore_errors=True)
    if words[1].startswith("wl_"):
        return [*words, "--cfg-options", *TINY_CLASSIFIER]
    sam = SMALL_SAM if words[1] in ("scribblepolyp_plus", "scribblepolyp_finetune") else []
    return [*words, "--cfg-options", *QUICK, *steps(1), "model.backbone.pretrained=False", *sam]


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.stem)
def test_a_pages_examples_run(cli, users_files, monkeypatch, page):
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(block.replace("MODELS.register_module()", "MODELS.register_module(force=True)"), users_files)
            continue
        for line in re.split(r"\n|&&", re.sub(r"\[--.*?\]|\\\n", "", block)):
            match shlex.split(line, comments=True):
                case ["export", setting]:
                    monkeypatch.setenv(*setting.split("="))
                case ["mmpolyp", *words, ">", path]:
                    Path(path).write_text(cli(*words).out)
                case ["mmpolyp", *words]:
                    shutil.rmtree("out", ignore_errors=True)
                    cli(*shrunk(words))


@pytest.mark.parametrize(
    "page", [*PAGES, *REPOSITORY.glob("projects/*/README.md"), REPOSITORY / "benchmarks/README.md"]
)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / (path or page.name)).read_text(), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
