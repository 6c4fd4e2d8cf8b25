"""The parts of a report, and the page that they make. All text is escaped, and the page may load nothing."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader
from PIL import Image

from mmpolyp.data.tables import as_text
from mmpolyp.storage import write_whole

GALLERY_SIZE = 24
_THUMBNAIL = (320, 320)
_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    }
)

Table = Sequence[Sequence[object]]
"""The first row is the heading."""


@dataclass
class Case:
    jpeg: bytes
    name: str
    caption: str

    @classmethod
    def of(cls, rgb: np.ndarray, name: str, caption: str) -> "Case":
        image, stream = Image.fromarray(rgb), io.BytesIO()
        image.thumbnail(_THUMBNAIL)
        image.save(stream, "JPEG", quality=88, subsampling=0)
        return cls(stream.getvalue(), name, caption)


@dataclass
class Section:
    title: str
    note: str = ""
    tables: Sequence[Table] = ()
    plots: dict[str, bytes] = field(default_factory=dict)
    """PNG files, by what they show."""
    cases: Sequence[Case] = ()
    texts: dict[str, str] = field(default_factory=dict)


def paper_section(table: Table, note: str) -> Section:
    cells = [[" ".join(str(cell).split()) for cell in row] for row in table]
    heading, *rows = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in cells)
    columns = "l" + "c" * (len(table[0]) - 1)
    latex = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", heading, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    tabs = ["\t".join(map(as_text, row)) for row in cells]
    return Section("For a paper", note, texts={"LaTeX": "\n".join(latex), "Tab-separated": "\n".join(tabs)})


def write_page(path: Path, title: str, sections: Sequence[Section]) -> None:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    has_images = any(section.cases for section in sections)
    page = templates.get_template("page.html").render(title=title, sections=sections, has_images=has_images)
    write_whole(path, page.encode(errors="backslashreplace"))
