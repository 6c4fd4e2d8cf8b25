"""Which stored value means what in a set's scribbles. It is decided once for the set, never file by file."""

from collections import Counter
from collections.abc import Sequence

from mmpolyp.data.labels import LABEL_OF_ROLE, Encoding, Values, describe_encoding, describe_values
from mmpolyp.errors import UserError

SUNSEG: Encoding = {"unlabelled": 0, "background": 127, "polyp": 255}
MMSEG: Encoding = {"unlabelled": 255, "background": 0, "polyp": 1}
MASK: Encoding = {"background": 0, "polyp": 255}
_NAMED = {"sunseg": SUNSEG, "mmseg": MMSEG}
_RECOGNISED = (SUNSEG, {**SUNSEG, "background": 128}, MMSEG)
_EXAMPLE = "unlabelled=0,background=2,polyp=1"


def parse_encoding(given: str | Encoding) -> Encoding:
    """From a name, a mapping, or text such as "unlabelled=0,background=2,polyp=1"."""
    if isinstance(given, str):
        if given in _NAMED:
            return _NAMED[given]
        pairs = [item.replace(" ", "").partition("=")[::2] for item in given.split(",")]
    else:
        pairs = [(role, str(value)) for role, value in given.items()]
    encoding = {role.replace("unlabeled", "unlabelled"): int(text) for role, text in pairs if text.isdecimal()}
    values = set(encoding.values())
    if len(pairs) != 3 or encoding.keys() != LABEL_OF_ROLE.keys() or len(values) != 3 or max(values) > 255:
        raise UserError(
            f"{given!r} is no scribble encoding. Give {', '.join(_NAMED)}, or three different values "
            f"from 0 to 255, as in {_EXAMPLE}."
        )
    return encoding


def infer_encoding(file_values: Sequence[Values]) -> Encoding:
    """The encoding of a set, from the values in each of its files.

    The files that fit an encoding vote for it, so that a few odd files are named and do not sink the set.
    """
    files = Counter(file_values)

    def votes(encoding: Encoding) -> int:
        fitting = [key for key in files if key[0] <= set(encoding.values())]
        shows_both_classes = all(
            any(encoding[role] in values for values, _ in fitting) for role in ("background", "polyp")
        )
        mostly_unlabelled = any(commonest == encoding["unlabelled"] for _, commonest in fitting)
        return sum(files[key] for key in fitting) if shows_both_classes and mostly_unlabelled else 0

    best = max(_RECOGNISED, key=votes)
    if 2 * votes(best) < len(file_values):
        present = sorted(set().union(*(values for values, _ in files)))
        raise UserError(
            f"The scribbles hold the values {describe_values(present)}, which does not settle what each means "
            f"(recognised: {describe_encoding(SUNSEG)} and {describe_encoding(MMSEG)}). Give the encoding, "
            f"as in --scribble-encoding {_EXAMPLE}, or as the data set's `scribble_encoding` in a config."
        )
    return best
