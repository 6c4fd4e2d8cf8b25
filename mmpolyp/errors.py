"""The errors that commands print as one message, with no traceback."""

from collections.abc import Sequence


class UserError(ValueError):
    """Something that the user can put right: the message names the cause and the fix."""


class ProblemList(UserError):
    def __init__(self, subject: object, problems: Sequence[str] = ()) -> None:
        count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
        super().__init__("\n  ".join([f"{subject} has {count}:", *problems]) if problems else subject)
        self.problems = list(problems)


def raise_problems(subject: object, problems: Sequence[str]) -> None:
    """Raise one error that lists every problem, if there is any."""
    if problems:
        raise ProblemList(subject, list(dict.fromkeys(problems)))


def some_of(items: Sequence[object], most: int = 5) -> str:
    """The first few items, for a notice."""
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most} more" if len(items) > most else "")
