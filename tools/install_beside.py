"""Install mmpolyp beside the original mmcv, mmsegmentation and mmpretrain, on Python 3.10 or later.

No installed package changes.
"""

import re
import subprocess
import sys
import tempfile
from importlib.metadata import distributions, requires
from pathlib import Path

PIP = [sys.executable, "-m", "pip", "install"]
_BROUGHT_BY_THE_LAB = re.compile(r"onedl-|opencv|torch")

if __name__ == "__main__":
    installed = {each.name.lower(): each.version for each in distributions() if each.name != "mmpolyp"}
    checkout = Path(__file__).resolve().parents[1]
    subprocess.run([*PIP, "--no-deps", "--force-reinstall", "--ignore-requires-python", checkout], check=True)
    needs = [need for need in requires("mmpolyp") or () if "extra ==" not in need]
    with tempfile.TemporaryDirectory() as temporary:
        pins = Path(temporary, "constraints.txt")
        pins.write_text("".join(f"{name}=={version}\n" for name, version in installed.items()))
        missing = [need for need in needs if not _BROUGHT_BY_THE_LAB.match(need)]
        sys.exit(subprocess.run([*PIP, "--constraint", pins, *missing]).returncode)
