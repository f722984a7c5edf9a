"""Reading the Python notation a piece at a time, and saying where each piece stood."""

import re
from typing import NamedTuple, NoReturn

from pop.errors import PopError, Position, UnsupportedError
from pop.model.formulas import MAX_NESTING
from pop.model.names import ARGUMENT, NAME

_SPACE = re.compile(r"\s*")
_QUOTED = re.compile(r"""  "(?:[^"]|"")*+"  |  '(?:[^']|'')*+'  """, re.VERBOSE)
_SYMBOL = re.compile(rf"[-+*/:<>=!]=|->|=>|(?!\?){NAME.pattern}|.", re.DOTALL)


class Place(NamedTuple):
    """A place in a string of the notation. `source` says which string, as in `<pre of stack>`."""

    source: str
    text: str
    offset: int

    def position(self) -> Position:
        return Position.at(self.source, self.text, self.offset)


class Scanner:
    """Stands before the next piece of `text`, past any space."""

    def __init__(self, text: str, source: str) -> None:
        self.text = text
        self.source = source
        self.offset = 0
        self._open: list[int] = []
        self.advance(0)

    def advance(self, length: int) -> None:
        space = _SPACE.match(self.text, self.offset + length)
        self.offset = space.end() if space else len(self.text)

    def place(self, offset: int | None = None) -> Place:
        return Place(self.source, self.text, self.offset if offset is None else offset)

    def peek(self) -> str:
        """The next word or sign; "" at the end."""
        match = _SYMBOL.match(self.text, self.offset)
        return match[0] if match else ""

    def take(self, *symbols: str) -> str:
        """Pass the next word or sign and return it, if it is one of `symbols`."""
        symbol = self.peek()
        if symbol not in symbols:
            return ""
        self.advance(len(symbol))
        return symbol

    def match(self, pattern: re.Pattern[str]) -> str | None:
        found = pattern.match(self.text, self.offset)
        if found is None:
            return None
        self.advance(len(found[0]))
        return found[0]

    def name(self, what: str, pattern: re.Pattern[str] = NAME) -> str:
        """A name, bare or in quotes."""
        if self.peek() in ('"', "'"):
            quoted = self.match(_QUOTED) or self.fail("this quotation mark is never closed")
            return quoted[1:-1].replace(quoted[0] * 2, quoted[0])
        return self.match(pattern) or self.expected(what)

    def argument(self) -> str:
        return self.name("an object or a variable", ARGUMENT)

    def open(self, what: str = "'('") -> None:
        self._open.append(self.offset)
        if not self.take("("):
            self._open.pop()
            self.expected(what)

    def close(self, what: str = "',' or ')'") -> None:
        if not self.take(")"):
            self.expected(what)
        self._open.pop()

    def finish(self) -> None:
        if self.peek() == ")":
            self.fail("this ')' closes nothing")
        if self.peek():
            self.expected("','")

    def check_nesting(self, depth: int) -> None:
        if depth > MAX_NESTING:
            message = f"this is nested deeper than the limit of {MAX_NESTING}"
            raise UnsupportedError(message, self.place().position())

    def expected(self, what: str) -> NoReturn:
        found, rest = self.peek(), self.text[self.offset :]
        if self._open and rest.count(")") - rest.count("(") < len(self._open):
            self.fail("this '(' is never closed", self._open[-1])
        if not found:
            self.fail(f"expected {what}, but the text ends")
        hint = ""
        if re.match(r"\([\w-]+\s+[?\w(]", self.text[self._open[-1] :] if self._open else ""):
            hint = "; arguments are written as in on(a, b)"
        self.fail(f"expected {what}, but found {found[:60]!r}{hint}")

    def fail(self, message: str, offset: int | None = None) -> NoReturn:
        raise PopError(message, self.place(offset).position())
