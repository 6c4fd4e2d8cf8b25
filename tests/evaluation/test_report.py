import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from support import TINY_CLASSIFIER

from mmpolyp.evaluation.mistakes import dice_lost
from mmpolyp.evaluation.report.page import paper_section

MARKUP = '<img src=x onerror=alert(1)>&"$'


@pytest.fixture
def browse():
    """Opens a report in Chromium, and checks that it shows whole and asks for nothing."""
    if not (program := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("Chromium is not on the PATH")

    def opened(path):
        page, events = browser.new_page(), []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(path.resolve().as_uri())
        assert events == [path.resolve().as_uri()]
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield opened


def rows(page, title):
    section = page.locator("section", has=page.get_by_role("heading", name=title, exact=True))
    return [row.split("\t") for row in section.locator("tr").all_inner_texts()[1:]]


@pytest.fixture
def manifest(phantoms, tmp_path):
    data = shutil.copytree(phantoms.val, tmp_path / "data")
    for part in ("images", "masks"):
        (data / part / "phantom_000.png").rename(data / part / "<b>smith.png")
    names = ["<b>smith", *(f"phantom_00{number}" for number in range(1, 5))]
    centres = ['"' + MARKUP.replace('"', '""') + '"'] * 2 + ["Oslo"] * 3
    body = [f"images/{name}.png,masks/{name}.png,{centre}" for name, centre in zip(names, centres, strict=True)]
    (data / "manifest.csv").write_text("\n".join(["image,mask,Center", *body]))
    return data


def test_a_segmenters_report_shows_its_scores_and_users_text_as_text(cli, browse, trained, manifest):
    scores = json.loads(cli("test", "--model", trained, "--data", manifest, "--compare", trained, "--json").out)
    page = browse(Path("report.html"))
    assert "holds patient images" in page.inner_text("#privacy")
    assert rows(page, "Scores")[0][1] == "{:.3f} [{:.3f}, {:.3f}]".format(scores["dice"], *scores["intervals"]["dice"])
    assert [(row[0], row[2]) for row in rows(page, "By centre")[::2]] == [(MARKUP, "2"), ("oslo", "3")]
    assert sum(int(row[2]) for row in rows(page, "By polyp size")[::2]) == 5
    assert rows(page, "Pair by pair")[0][1] == "+0.000 [+0.000, +0.000]"
    captions = page.locator("figcaption").all_inner_texts()
    assert len(captions) == 5 and captions == sorted(captions, key=lambda text: text[:9])
    assert any("<b>smith" in caption for caption in captions)
    assert page.get_by_alt_text("Training curves").is_visible()


def test_a_report_without_images_names_no_frame_and_replaces_none(cli, trained, manifest, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    cli("test", "--model", trained, "--data", manifest, "--compare", trained, "--no-images", "--out", tmp_path)
    page = (tmp_path / "report-2.html").read_text()
    assert not any(text in page for text in ("image/jpeg", "smith", "phantom_0", str(trained.parent)))
    assert (tmp_path / "report.html").read_text() == "mine"


def test_classifiers_reports(cli, browse, distilled, pairs, tmp_path):
    header, *body = (
        pairs.read_text().replace(",wl/", f",{pairs.parent}/wl/").replace(",nbi/", f",{pairs.parent}/nbi/").split()
    )
    body = [f"{row},{3 + number // 4},site{number // 20}" for number, row in enumerate(body)]
    (tmp_path / "pairs.csv").write_text("\n".join([f"{header},size_mm,centre", *body]))
    cli("test", "--model", distilled, "--compare", distilled / "teacher", "--data", tmp_path / "pairs.csv")
    page = browse(Path("report.html"))
    assert [row[0].split(":")[0] for row in rows(page, "By centre")[::2]] == ["site0 (10)", "site1 (10)"]
    assert len(rows(page, "By polyp size")) == 6 and page.locator("figure").count() == 24

    where = ["--data", pairs, "--work-dir", tmp_path / "run", "--folds", 2, "--no-images"]
    cli("crossval", "wl_distill_cpu", *where, "--cfg-options", *TINY_CLASSIFIER)
    page, summary = browse(tmp_path / "run/report.html"), json.loads((tmp_path / "run/summary.json").read_text())
    assert rows(page, "Pair by pair")[0][1].startswith(f"{summary['student_minus_baseline']['per_lesion']['auc']:+.3f}")
    assert not page.locator("figure").count() and not (tmp_path / "run/features.png").exists()


def test_the_papers_table_keeps_text_as_text():
    texts = paper_section([["Model", "Dice"], ["=a_1\t\\input{x}", 0.5]], "").texts
    assert r"=a\_1 \textbackslash{}input\{x\} & 0.5 \\" in texts["LaTeX"]
    assert texts["Tab-separated"].endswith("\n'=a_1 \\input{x}\t0.5")


def test_mistakes_add_up_to_the_lost_dice():
    truth, mask = np.zeros((2, 10, 40), bool)
    truth[:, :4] = truth[:, 20:22] = mask[:, 1:6] = mask[:, 30:31] = True
    assert dice_lost(mask, truth) == pytest.approx(np.diff([60 / 120, 60 / 110, 100 / 130, 100 / 110, 1]))
    assert dice_lost(mask & False, truth).tolist() == [0, 1, 0, 0]
