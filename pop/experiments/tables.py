"""A table of results, in the forms that terminals, spreadsheets and papers take."""

import csv
import io
import re
from collections.abc import Callable
from typing import TypeAlias

from attrs import frozen

Cell: TypeAlias = str | int | float | None

_LATEX = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's end, these two would be read as options
    "*": "{*}",
}


@frozen
class Table:
    """Rows of cells under a header. `str(table)` is its form for a terminal."""

    header: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]

    def __str__(self) -> str:
        header, *rows = self._aligned(str)
        rule = ["-" * len(cell) for cell in header]
        return "\n".join("  ".join(row).rstrip() for row in (header, rule, *rows))

    def to_csv(self) -> str:
        """Numbers keep all their digits, and text that a spreadsheet would run is quoted."""
        out = io.StringIO()
        for row in (self.header, *self.rows):
            csv.writer(out, lineterminator="\n").writerow(map(_inert, row))
        return out.getvalue().removesuffix("\n")

    def to_markdown(self) -> str:
        header, *rows = self._aligned(lambda text: re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text))
        rule = [
            "-" * max(len(cell) - 1, 2) + (":" if numeric else "-")
            for cell, numeric in zip(header, self._numeric(), strict=True)
        ]
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))

    def to_latex(self) -> str:
        """A `tabular` that needs no package."""
        cells = self._aligned(lambda text: text.translate(str.maketrans(_LATEX)))
        header, *rows = (" & ".join(row) + r" \\" for row in cells)
        columns = "".join("r" if numeric else "l" for numeric in self._numeric())
        lines = [r"\hline", header, r"\hline", *rows, r"\hline"]
        return "\n".join([rf"\begin{{tabular}}{{{columns}}}", *lines, r"\end{tabular}"])

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def _numeric(self) -> list[bool]:
        columns = zip(self.header, *self.rows, strict=True)
        return [any(isinstance(cell, int | float) for cell in column) for column in columns]

    def _aligned(self, escape: Callable[[str], str]) -> list[list[str]]:
        """The header and rows as text, padded so that numbers are flush right."""
        texts = [[escape(_text(cell)) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
        pads = [str.rjust if numeric else str.ljust for numeric in self._numeric()]
        return [[pads[i](text, widths[i]) for i, text in enumerate(row)] for row in texts]


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.{3 if cell < 10 else 1}f}"
    return "-" if cell is None else "".join(c if c.isprintable() else " " for c in str(cell))


def _inert(cell: Cell) -> Cell:
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if risky else cell
