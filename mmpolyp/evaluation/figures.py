"""Pictures of a classifier's results, as PNG files."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from mmpolyp.evaluation.diagnosis import Predictions, Scores, point_scores


def draw_roc(models: Mapping[str, Predictions], positive: str | None) -> bytes:
    """One panel for the positive class of two, else one for each class against the rest."""
    from sklearn.metrics import roc_curve  # slow to import, and a segmenter's report has no use for it

    classes = next(iter(models.values())).classes
    shown = [positive or classes[1]] if len(classes) == 2 else classes
    figure = Figure(figsize=(4.6 * len(shown), 4.6), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
        axes.plot([0, 1], [0, 1], color="0.8", linestyle=":")
        for title, predictions in models.items():
            is_class = predictions.labels == classes.index(name)
            if 0 < is_class.sum() < len(is_class):
                false_rate, true_rate, _ = roc_curve(is_class, predictions.probabilities[:, classes.index(name)])
                auc = f", AUC {point_scores(predictions, None)['auc']:.3f}" if len(classes) == 2 else ""
                axes.plot(false_rate, true_rate, label=" " + literal(title) + auc)
                axes.legend(loc="lower right")
        axes.set(xlabel="1 - specificity", ylabel="Sensitivity", aspect="equal")
        axes.set_title(f"{literal(name)}, per frame")
    return png_of(figure)


def draw_confusion(models: Mapping[str, Scores]) -> bytes:
    classes = [literal(name) for name in next(iter(models.values()))["classes"]]
    side = 2.6 + 0.6 * len(classes)
    figure = Figure(figsize=(side * len(models), side), layout="constrained")
    for axes, (title, scores) in zip(figure.subplots(1, len(models), squeeze=False)[0], models.items(), strict=True):
        counts = np.array(scores["confusion"])
        shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, f"{count}\n{shares[row, column]:.0%}", ha="center", va="center", color=colour)
        axes.set_xticks(range(len(classes)), classes, rotation=20, ha="right")
        axes.set_yticks(range(len(classes)), classes)
        axes.set(title=f"{literal(title)}, per frame", xlabel="Predicted", ylabel="True")
        axes.label_outer()
    return png_of(figure)


def draw_feature_maps(labels: Sequence[str], rows: Mapping[str, Sequence[np.ndarray]]) -> bytes:
    """A column a lesion. Each row holds RGB crops or maps of one value a cell."""
    figure = Figure(figsize=(1.7 * len(labels) + 0.6, 1.7 * len(rows) + 0.3), layout="constrained")
    grid = figure.subplots(len(rows), len(labels), squeeze=False)
    for row, (title, pictures) in zip(grid, rows.items(), strict=True):
        for axes, picture in zip(row, pictures, strict=True):
            axes.imshow(picture, cmap="inferno", interpolation="bilinear", aspect="auto")
            axes.set(xticks=[], yticks=[])
        row[0].set_ylabel(title)
    for axes, label in zip(grid[0], labels, strict=True):
        axes.set_title(literal(label), fontsize=10)
    return png_of(figure)


def literal(text: str) -> str:
    """Matplotlib reads text between dollar signs as a formula."""
    return text.replace("$", r"\$")


def png_of(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=130)
    return stream.getvalue()
