"""How names are printed, so that the Python notation reads them back whatever they hold."""

import re
from collections.abc import Container

KEYWORDS = frozenset({"and", "or", "not", "implies", "forall", "exists", "when", "true", "false"})

# A hyphen is part of the name that it follows, so subtraction needs a space. A lifted
# plan numbers its variables, as in `?x#3`.
NAME = re.compile(r"\??\w(?:\w+|-(?![=>]))*+(?:#[0-9]+)?")
# Between the parentheses of a call there are no operators, so nearly anything goes.
ARGUMENT = re.compile(r"""[^\s(),"'~][^\s(),]*""")


def name_text(name: str) -> str:
    """A predicate, function, action, type or variable, in quotes if it needs them."""
    plain = NAME.fullmatch(name) and name not in KEYWORDS and not name[0].isdigit()
    return name if plain else _quoted(name)


def call_text(name: str, args: tuple[str, ...]) -> str:
    """`name(a, b)`, or the bare name without arguments."""
    # Before a parenthesis, most keywords are ordinary names.
    keyword = name in KEYWORDS and name not in ("not", "when")
    if not args and not keyword:
        return name_text(name)
    texts = [arg if ARGUMENT.fullmatch(arg) else _quoted(arg) for arg in args]
    return f"{name if keyword else name_text(name)}({', '.join(texts)})"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def fresh_name(name: str, taken: Container[str]) -> str:
    """`name`, or the first of `name-2`, `name-3`, ... that is not taken."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}-{number}"
    return candidate
