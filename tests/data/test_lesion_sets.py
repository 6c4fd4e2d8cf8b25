from collections import Counter

import pytest
import xlwt
from support import noise, save, write_pairs

from mmpolyp.data.lesion_sets import checked_lesions, list_lesions
from mmpolyp.errors import UserError

SAVED_FORMS = {
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons": lambda text: text.replace(",", ";"),
    "blank rows": lambda text: text.replace("\n", "\n,,,,\n\n"),
    "capital and space": lambda text: text.replace("adenoma", "Adenoma ", 1),
    "titled columns": lambda text: text.replace("student_image", "Student Image").replace("label", "Label"),
    "backslashes": lambda text: text.replace("/", "\\"),
}


def contents(source):
    return [(each.name, each.label, each.patient, each.views) for each in checked_lesions(source).lesions]


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_form_reads_as_the_clean_file(tmp_path, form):
    table = write_pairs(tmp_path, patients=3)
    clean = contents(table)
    table.write_bytes(SAVED_FORMS[form](table.read_text()).encode())
    assert contents(table) == clean
    assert [len(views["student"]) for *_, views in clean] == [2, 2, 2]


def test_every_problem_is_named_in_one_run(tmp_path):
    table = write_pairs(tmp_path, patients=10, frames=1)
    for name in "abcde":
        save(tmp_path / f"{name}.png", noise())
    rows = [
        "L0,hyperplastic,P0,a.png,",
        "L1,hyperplastic,P1,gone.png,",
        'L2,adenoma,P2,b.png,,"[20,4,13,10]"',
        "L3,hyperplastic,P3,c.png,,left",
        "L20,adenomma,P20,d.png,",
        "L21,serrated,P21,e.png,",
        "L4,adenoma,P5,,nbi/4-0.png",
    ]
    table.write_text(table.read_text().replace("teacher_image", "teacher_image,student_box") + "\n".join(rows))
    with pytest.raises(UserError) as error:
        checked_lesions(table, ["adenoma", "hyperplastic", "serrated"], min_groups=5)
    for expected in (
        "line 12: lesion l0 has two labels",
        "gone.png: no such file",
        "box [20, 4, 13, 10] is outside the frame of 32x24",
        "line 15: the box 'left'",
        "line 16: the label 'adenomma' is unknown",
        "line 17) is too small: 1 patient(s) with student frames, and the split needs 5",
        "lesion l4 has two patients",
    ):
        assert expected in str(error.value)


def cpc_tree(root, names):
    for folder in ("White_light", "NBI"):
        for name in names:
            save(root / folder / name, noise())
        (root / folder / ".DS_Store").touch()


def test_cpc_paireds_names_give_its_lesions(real_data, tmp_path):
    cpc_tree(tmp_path, (real_data / "cpc-paired-names.txt").read_text().split())
    lesions = checked_lesions(tmp_path).lesions
    assert Counter(lesion.label for lesion in lesions) == {"adenomas": 40, "hyperplastic_lesions": 21}
    assert sum(len(lesion.views["student"]) for lesion in lesions) == 165


@pytest.mark.parametrize("form", ["workbook", "quoted", "bare", "columns"])
def test_cpc_boxes_come_from_the_workbook_or_a_csv(tmp_path, form):
    cpc_tree(tmp_path, ["adenomas/11-1.png", "hyperplastic_lesions/011-1.png"])
    workbook = xlwt.Workbook()
    for x, folder in enumerate(("White_light", "NBI")):
        rows = [("name", "position"), ("'11-1.png'", f"[{x},2,10,12]"), ("011-1.png", f"[{x}, 3, 10, 12]")]
        sheet = workbook.add_sheet(folder)
        for index, row in enumerate(rows):
            sheet.write(index, 0, row[0]), sheet.write(index, 1, row[1])
        pattern = {"quoted": '{},"{}"', "bare": "{} {}", "columns": "{};{}"}.get(form)
        if pattern:
            text = "\r\n".join(pattern.format(*row) for row in rows)
            (tmp_path / f"{folder}.csv").write_text(
                text.replace("[", "").replace("]", "") if form == "columns" else text
            )
    if form == "workbook":
        workbook.save(tmp_path / "position_label.xlt")
    boxes = {each.name: [views[0].box for views in each.views.values()] for each in checked_lesions(tmp_path).lesions}
    assert boxes == {"11": [(0, 2, 10, 12), (1, 2, 10, 12)], "011": [(0, 3, 10, 12), (1, 3, 10, 12)]}


def test_folder_of_a_csv_points_to_it(tmp_path):
    write_pairs(tmp_path, patients=1)
    with pytest.raises(UserError, match=r"Did you mean .*pairs\.csv"):
        list_lesions(tmp_path)


def test_a_slip_does_not_become_a_class(tmp_path):
    table = write_pairs(tmp_path, patients=18, frames=1, classes=("neoplastic", "non-neoplastic"))
    assert checked_lesions(table).classes == ["neoplastic", "non-neoplastic"]
    table.write_text(table.read_text().replace("L0,neoplastic", "L0,neoplatsic"))
    with pytest.raises(UserError, match="line 2: the label 'neoplatsic' is unknown"):
        checked_lesions(table)


@pytest.mark.parametrize(("columns", "cells"), [("box", '"[1, 2, 30, 20]"'), ("x,y,w,h", "1,2,30.0,20")])
def test_a_box_with_no_prefix_serves_both_modalities(tmp_path, columns, cells):
    (tmp_path / "pairs.csv").write_text(f"lesion,label,student_image,teacher_image,{columns}\n1,a,s.png,t.png,{cells}")
    (lesion,) = list_lesions(tmp_path / "pairs.csv").lesions
    assert [views[0].box for views in lesion.views.values()] == [(1, 2, 30, 20)] * 2
