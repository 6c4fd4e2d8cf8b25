import pytest

from mmpolyp.data.manifest import list_manifest
from mmpolyp.errors import UserError

CLEAN = "image,scribble,patient,split\nimages/a.png,s/a.png,011,train\nimages/b.png,s/b.png,11,val\n"
SAVED_FORMS = {
    "BOM": "\ufeff" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "blank rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "title": "Frames of the study\n\n" + CLEAN,
    "padding": CLEAN.replace(",", " , "),
    "capitals": CLEAN.replace("image,", "Image,").replace("train", "Train "),
    "backslashes": CLEAN.replace("/", "\\"),
    "empty last column": CLEAN.replace("\n", ",\n"),
}


def listed(folder, text, encoding="utf-8"):
    (folder / "frames.csv").write_bytes(text.encode(encoding))
    return list_manifest(folder / "frames.csv")


def test_clean_file(tmp_path):
    frames = listed(tmp_path, CLEAN).frames
    assert [(f.name, f.patient, f.split) for f in frames] == [("a", "011", "train"), ("b", "11", "val")]
    assert frames[0].scribble == tmp_path / "s/a.png"


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_form_reads_as_the_clean_file(tmp_path, form):
    assert listed(tmp_path, SAVED_FORMS[form]) == listed(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("images/a.png,,7,train", "on line 2 too"),
        ("images/c.png,,011,val", "Patient 011 is in train and val"),
        ("images/c.png,,7,later", "the split is 'later'"),
        (",s/c.png,7,val", "the image cell is empty"),
        ("images/a.jpg,,7,val", "same name"),
    ],
)
def test_faulty_row_is_named(tmp_path, row, problem):
    (found,) = listed(tmp_path, CLEAN + row).problems
    assert problem in found


def test_unreadable_files_name_the_cause(tmp_path):
    with pytest.raises(UserError, match="CSV UTF-8"):
        listed(tmp_path, CLEAN.replace("a.png", "ü.png"), "cp1252")
    with pytest.raises(UserError, match="column named 'image'"):
        listed(tmp_path, "file,mask\na.png,b.png")
