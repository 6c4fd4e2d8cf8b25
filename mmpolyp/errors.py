"""The error that commands print as one message, with no traceback."""

from collections.abc import Sequence


class UserError(ValueError):
    """Something that the user can put right: the message names the cause and the fix."""


def raise_problems(subject: object, problems: Sequence[str]) -> None:
    """Raise one error that lists every problem, if there is any."""
    if problems:
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        raise UserError("\n  ".join([f"{subject} has {count}:", *problems]))
