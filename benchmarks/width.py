"""Every entry point on small and large simulated inputs. The networks are tiny, so all else is what shows."""

import argparse
import os
import tempfile
from pathlib import Path

import cv2
from commands import MMPOLYP, measure

from mmpolyp.data.phantoms import write_phantoms

REPOSITORY = Path(__file__).resolve().parents[1]
INPUTS = {"1 at 192 px": (1, (192, 192)), "13,500 at 192 px": (13500, (192, 192)), "100 at 1080p": (100, (1920, 1080))}
DISTINCT = 20
FEW_STEPS = ["--cfg-options", "train_cfg.max_iters=30"]
PYTHON = """
import pathlib, sys, mmpolyp
model = mmpolyp.load(sys.argv[1])
for path in pathlib.Path(sys.argv[2]).iterdir():
    model(path)
"""


def write_set(phantoms: Path, count: int, size: tuple[int, int], folder: Path) -> None:
    for part, suffix in (("images", ".jpg"), ("masks", ".png"), ("scribbles", ".png")):
        (folder / part).mkdir(parents=True)
        method = cv2.INTER_CUBIC if part == "images" else cv2.INTER_NEAREST
        for number, source in enumerate(sorted((phantoms / part).iterdir())[:count]):
            first = folder / part / f"{number}{suffix}"
            cv2.imwrite(
                str(first), cv2.resize(cv2.imread(str(source), cv2.IMREAD_UNCHANGED), size, interpolation=method)
            )
            for copy in range(number + DISTINCT, count, DISTINCT):
                os.link(first, folder / part / f"{copy}{suffix}")


def entries(data: Path, model: Path, onnx: Path) -> dict[str, list[object]]:
    out, recipe = data.with_name(f"{data.name}-out"), REPOSITORY / "configs/demo.py"
    roots = [
        f"{part}_dataloader.dataset.{key}" for part in ("train", "val") for key in (f"data_root={data}", "holdout=0")
    ]
    return {
        "`train`, 30 steps": [
            *MMPOLYP,
            "train",
            "demo",
            "--data",
            data,
            "--holdout",
            0,
            "--work-dir",
            out / "a",
            *FEW_STEPS,
        ],
        "`tools/train.py`, 30 steps": [
            REPOSITORY / "tools/train.py",
            recipe,
            "--work-dir",
            out / "b",
            *FEW_STEPS,
            *roots,
        ],
        "`predict`, safetensors": [*MMPOLYP, "predict", data / "images", "--model", model, "--out", out / "c"],
        "`predict`, ONNX": [*MMPOLYP, "predict", data / "images", "--model", onnx, "--out", out / "d"],
        "`mmpolyp.load`, ONNX": ["-c", PYTHON, onnx, data / "images"],
        "`test`, ONNX": [*MMPOLYP, "test", "--model", onnx, "--data", data, "--out", out / "f"],
        "`suggest`, ONNX": [*MMPOLYP, "suggest", data / "images", "--model", onnx, "--out", out / "e"],
        "`score`": [*MMPOLYP, "score", out / "d", data / "masks"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=list(INPUTS))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        phantoms, model, onnx = (Path(temporary, name) for name in ("phantoms", "run", "model.onnx"))
        write_phantoms(phantoms, DISTINCT, seed=3, size=192)
        measure(*MMPOLYP, "train", "demo", "--data", phantoms, "--work-dir", model, *FEW_STEPS)
        once = {
            "`--help`": measure(*MMPOLYP, "--help"),
            "`config`": measure(*MMPOLYP, "config", "scribblepolyp"),
            "`export`": measure(*MMPOLYP, "export", "--model", model, "--out", onnx),
        }
        rows = {title: [figures] for title, figures in once.items()}
        for number, name in enumerate(args.inputs):
            write_set(phantoms, *INPUTS[name], data := Path(temporary, f"set{number}"))
            for title, command in entries(data, model, onnx).items():
                rows.setdefault(title, []).append(measure(*command))
    print(f"| Entry | {' | '.join(args.inputs)} |\n|" + " --- |" * (1 + len(args.inputs)))
    for title, row in rows.items():
        print(f"| {title} | " + " | ".join("{seconds:.1f} s, {megabytes} MB".format(**each) for each in row) + " |")


if __name__ == "__main__":
    main()
