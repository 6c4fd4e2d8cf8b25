import numpy as np
from support import QUICK, same_weights, steps, weights

import mmpolyp
from mmpolyp.data.encodings import SUNSEG
from mmpolyp.data.labels import read_labels, read_mask
from mmpolyp.engine.recipes import load_recipe
from mmpolyp.workflows.selftrain import student_recipe


def test_strokes_override_pseudo_labels_and_stages_resume(cli, phantoms, tmp_path):
    command = ["selftrain", "demo", "--data", phantoms.train, "--work-dir", tmp_path, "--cfg-options", *QUICK]
    cli(*command, *steps(2))
    strokes = read_labels(phantoms.train / "scribbles/phantom_000.png", "scribble", SUNSEG)
    predicted = mmpolyp.load(tmp_path / "stage1")(phantoms.train / "images/phantom_000.png").mask
    expected = np.where(strokes == 255, predicted, strokes)
    assert (expected != predicted).any()
    assert np.array_equal(read_mask(tmp_path / "pseudo_labels/phantom_000.png"), expected)

    finished = weights(tmp_path / "model.safetensors")
    assert "--resume" in cli(*command, *steps(2), fails=True).err
    for path in (tmp_path / "model.safetensors", *(tmp_path / "stage2").glob("*.*")):
        path.unlink()
    assert "Stage 1 of 2 has finished" in cli(*command, *steps(2), "--resume").err
    assert same_weights(weights(tmp_path / "model.safetensors"), finished)


def test_student_is_a_plain_model(tmp_path):
    model = student_recipe(load_recipe("scribblepolyp"), tmp_path).model
    assert (model.type, model.decode_head.loss_decode.type) == ("EncoderDecoder", "mmpolyp.BCEDiceLoss")
    assert "alignments" not in model
