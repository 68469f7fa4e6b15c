"""The one error that is the user's to mend."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Bad input. The message names the place, the cause and the mend, and is shown as it is."""


def suggestion(typed: str, choices: Iterable[str]) -> str:
    """A sentence that points from a mistyped name to the right ones."""
    names = list(choices)
    if close := difflib.get_close_matches(typed.lower(), names, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(names)}." if names else "There are none."
