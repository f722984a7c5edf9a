"""Telling a slip of the keyboard from a name that is merely similar.

The Python notation needs no declarations, so a misspelt name would simply be a new one.
"""

import re
from collections.abc import Iterable


def intended(name: str, known: Iterable[str]) -> str | None:
    """The known name of which `name` is very likely a misspelling."""
    return next((other for other in known if other != name and _is_slip(name, other)), None)


def _is_slip(first: str, second: str) -> bool:
    if _words(first) != _words(second) and _stem(first) == _stem(second):
        return False  # members of a series, such as room1 and room2, or at-a and at-b
    short, long = sorted(("".join(_words(name)) for name in (first, second)), key=len)
    if short == long:
        return True  # they differ only in case, hyphens or underscores
    same = next((i for i, letter in enumerate(short) if letter != long[i]), len(short))
    short, long, last = short[same:], long[same:], long[same - 1 : same]
    if len(long) == len(short) + 1 and long[1:] == short:
        # A letter more at the end also makes a series, unless it is doubled or a plural.
        return same + len(short) >= 3 if short else same >= 2 and long in (last, "s")
    if len(long) != len(short) or same + len(short) < 4:
        return False
    swapped = long[:2] == short[1::-1] and long[2:] == short[2:]
    replaced = long[1:] == short[1:] and len(short) > 1 and same > 0 and same + len(short) > 4
    return swapped or replaced


def _words(name: str) -> list[str]:
    return [word.casefold() for word in re.split(r"[-_]|(?<=[a-z])(?=[A-Z])|(\d+)", name) if word]


def _stem(name: str) -> list[str]:
    return [word for word in _words(name) if len(word) > 1 and not word.isdigit()]
