"""`predict`, as the command and Python share it."""

from dataclasses import replace
from pathlib import Path

from mmpolyp.deploy.batch import Outcome, predict_files
from mmpolyp.deploy.finder import open_finder
from mmpolyp.deploy.interfaces import RunOptions
from mmpolyp.deploy.outputs import Job, plan_jobs
from mmpolyp.deploy.zoo import ModelName
from mmpolyp.errors import UserError
from mmpolyp.storage import locked


def predict(
    source: Path,
    out: Path,
    model: ModelName,
    classifier: ModelName,
    options: RunOptions,
    min_confidence: float | None = None,
    probabilities: bool = False,
    overlays: bool = True,
    overwrite: bool = False,
) -> Outcome:
    jobs = plan_jobs(source, out, overwrite)
    options = replace(options, frames=sum(map(_frame_count, jobs)))
    finder = open_finder(model, classifier, options, min_confidence)
    with locked(out, "--out"):
        return predict_files(jobs, out, finder, probabilities, options.streams, overlays)


def _frame_count(job: Job) -> int:
    if job.kind == "image":
        return 1
    from mmpolyp.data.video import VideoFacts

    try:
        return max(VideoFacts.of(job.source).frames, 100)  # a file may not state its length
    except UserError:
        return 0
