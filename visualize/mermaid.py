"""Write a diagram as a Mermaid flowchart. Mermaid has no ports, so links carry their literals."""

from collections.abc import Iterator

from . import style
from .diagram import SIGNS, Card, Diagram, Line, Mark
from .style import Pen

_PLAIN = " (),.?"


def to_mermaid(diagram: Diagram) -> str:
    lines = []
    for card in diagram.cards:
        fill, color = style.head_colors(card)
        border = f"stroke:{style.SLATE},stroke-width:{4 if card.new else 1}px"
        lines += [
            f's{card.id}("{_label(card)}")',
            f"style s{card.id} fill:{fill},color:{color},{border}",
        ]
    for index, (edge, pen) in enumerate(_edges(diagram)):
        lines += [edge, f"linkStyle {index} stroke:{pen.color},stroke-width:{pen.width}px"]
    if diagram.title:
        lines = [f'subgraph plan ["{_text(diagram.title)}"]', "direction LR", *lines, "end"]
        lines.append("style plan fill:none,stroke:none")
    return "\n  ".join(["flowchart LR", *lines]) + "\n"


def _text(text: str) -> str:
    """Labels are read as HTML and as Markdown, so punctuation goes as character codes."""
    return "".join(
        c if c.isalnum() or c in _PLAIN or not c.isascii() else f"#{ord(c)};" for c in text
    )


def _label(card: Card) -> str:
    rows = [row for row in (*card.rows, *card.notes) if row.mark is not Mark.LINKED]
    texts = [SIGNS.get(row.mark, "") + _text(row.text) for row in rows]
    return "<br/>".join([f"<b>{_text(str(card))}</b>", *texts])


def _edges(diagram: Diagram) -> Iterator[tuple[str, Pen]]:
    texts = {(card.id, row.key): row.text for card in diagram.cards for row in card.rows}
    labels: dict[tuple[int, str, int, Pen], list[str]] = {}
    for wire in diagram.wires:
        pen = style.pen_of(wire)._replace(width=4) if wire.new else style.pen_of(wire)
        edge = wire.source, "-->" if wire.line is Line.LINK else "-.->", wire.target, pen
        labels.setdefault(edge, []).append(texts.get((wire.target, wire.port), wire.label))
    for attack in diagram.attacks:
        labels.setdefault((attack.step, "-.-x", attack.link[1], style.THREAT_PEN), []).append(
            attack.port
        )
    for (source, arrow, target, pen), lines in labels.items():
        label = "<br/>".join(map(_text, filter(None, lines)))
        yield f"s{source} {arrow}" + f'|"{label}"|' * bool(label) + f" s{target}", pen
