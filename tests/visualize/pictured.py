"""Plans to draw, and a reader of the SVG that shares no code with its writer."""

import re
from functools import cache
from importlib.util import find_spec
from itertools import combinations
from shutil import which
from xml.etree.ElementTree import fromstring

import pytest

from pop import Action, Task, deorder, domains, solve
from pop.byhand import Draft
from pop.flexibility import eog
from pop.flexibility.timed import deorder_timed
from pop.model import DurativeAction, Rule, TimedCall
from pop.model.formulas import Atom, Literal
from pop.plans import describe
from pop.search.options import PLAIN
from pop.visualize import Recording, render
from pop.visualize.layout.text import text_width

needs_renderer = pytest.mark.skipif(
    not (which("dot") or find_spec("pygraphviz")), reason="needs Graphviz"
)

ODD_NAMES = [
    'say"hi"',
    "a<b&amp;c>",
    "back\\N\\",
    'b\\"q',
    "snake_case_100%",
    "</script>",
    "$x^{2}#~'`*|[]",
    "взять",
    "积木",
]


def told(plan, part):
    return describe(plan, part).replace("~", "¬")


@cache
def solved(name, **options):
    return solve(domains.load(name), **options).plan


def chain(length, width=1):
    """A plan in which each step needs the `width` steps before it."""
    needs = ", ".join(f"pre(?p{i})" for i in range(width))
    action = Action(f"go(?x, {', '.join(f'?p{i}' for i in range(width))})", needs, "pre(?x)")
    names = [f"o{number}" for number in range(length + width)]
    init = [f"pre({name})" for name in names[:width]]
    task = Task([action], init, f"pre({names[-1]})", objects=names)
    return eog(task, [("go", (names[i + width], *names[i : i + width])) for i in range(length)])


@cache
def trips(count):
    """Round trips that may come in any order, as blocks."""
    actions = [
        Action("take(?x)", "home, free, waits(?x)", "holds(?x), ~free, ~waits(?x)"),
        Action("leave", "home", "away, ~home"),
        Action("drop(?x)", "away, holds(?x)", "done(?x), free, ~holds(?x)"),
        Action("return", "away", "home, ~away"),
    ]
    names = [f"o{number}" for number in range(count)]
    init = ["home", "free", *(f"waits({name})" for name in names)]
    task = Task(actions, init, ["home", *(f"done({name})" for name in names)])
    calls = [
        c for x in names for c in (("take", (x,)), ("leave", ()), ("drop", (x,)), ("return", ()))
    ]
    return deorder(task, calls, "block").plan


@cache
def market():
    """A timed plan with slack, a window and a deadline."""
    actions = [
        DurativeAction("walk", duration=2, eff="there"),
        DurativeAction("buy", duration=4, pre="there", during="open", eff="bought"),
        DurativeAction("rest", duration=1, eff="rested"),
    ]
    task = Task(actions, "", "bought, rested", timed_literals={5: "open", 10: "~open"})
    calls = [TimedCall(0, "walk", (), 2), TimedCall(0, "rest", (), 1), TimedCall(6, "buy", (), 4)]
    return deorder_timed(task, calls)


@cache
def wired():
    """A plan whose goal a recursive rule derives."""
    rules = [Rule("live(?x)", "plant(?x) or exists ?y (live(?y) and closed(?y, ?x))")]
    close = Action("close(?x, ?y)", "line(?x, ?y)", "closed(?x, ?y)")
    task = Task([close], "plant(a), line(a, b), line(b, c)", "live(c)", rules=rules)
    return eog(task, [("close", ("a", "b")), ("close", ("b", "c"))])


def odd_task():
    """A chain of steps with awkward names. Each uses a fact of the same name, and threatens."""
    facts = [Atom(name) for name in ODD_NAMES]
    actions = [
        Action(name, pre=[fact], add=[after], parameters=())
        for name, fact, after in zip(ODD_NAMES, facts, [*facts[1:], Atom("end")], strict=True)
    ]
    actions.append(Action("spoil", add=[Atom("spoilt")], delete=[facts[0]]))
    goal = [Literal(Atom("end")), Literal(Atom("spoilt"))]
    return Task(actions, facts[:1], goal, name="</script><b>&")


def recorded(name):
    solve(domains.load(name), "pocl", listener=(recording := Recording()))
    return recording


@cache
def drafts(name, lifted=False):
    """Every draft on the way that the textbook's search takes."""
    task, recording = domains.load(name), Recording()
    solve(task, "pocl", listener=recording, inference=PLAIN, lifted=lifted)
    found = [Draft.empty(task, lifted=lifted)]
    for node in recording.path()[1:]:
        found.append(found[-1].apply(node.repair))
    assert not found[-1].flaws
    return found


class Picture:
    def __init__(self, source):
        self.root = fromstring(source)
        self.size = tuple(map(float, self.root.get("viewBox").split()[2:]))

    @classmethod
    def of(cls, plan, **options):
        return cls(render(plan, **options))

    def groups(self, *kinds):
        return [g for g in self.root.findall("{*}g") if set(kinds) <= set(g.get("class").split())]

    def texts(self, *kinds):
        return [" ".join(t.text for t in g.findall("{*}text")) for g in self.groups(*kinds)]

    def tips(self, *kinds):
        return [g.find("{*}title").text for g in self.groups(*kinds)]

    def cards(self):
        """Each step's left, top, right and bottom."""
        return {int(g.get("data-step")): box_of(g.find("{*}rect")) for g in self.groups("step")}

    def faults(self):
        """Whatever overlaps, or lies off the page."""
        texts = [(t.text, text_box(t)) for t in self.root.iterfind(".//{*}text")]
        found = [(a, b) for (a, one), (b, other) in combinations(texts, 2) if _meet(one, other)]
        found += [pair for pair in combinations(self.cards().values(), 2) if _meet(*pair)]
        found += [
            text
            for text, (left, top, right, bottom) in texts
            if min(left, top) < 0 or right > self.size[0] or bottom > self.size[1]
        ]
        labels = [text_box(g.find("{*}text")) for g in self.groups("label")]
        solid = [(a + 2, b + 2, c - 2, d - 2) for a, b, c, d in self.cards().values()] + labels
        for wire in self.groups("wire"):
            points = list(course(wire))
            xs, ys = zip(*points, strict=True)
            near = [box for box in solid if _meet(box, (min(xs), min(ys), max(xs), max(ys)))]
            if any(_meet(box, (x, y, x, y)) for box in near for x, y in points):
                found.append(wire.find("{*}title").text)
        return found


def box_of(rect):
    x, y, width, height = (float(rect.get(name)) for name in ("x", "y", "width", "height"))
    return x, y, x + width, y + height


def text_box(text):
    x, y, size = (float(text.get(name)) for name in ("x", "y", "font-size"))
    width = text_width(text.text, size, text.get("font-weight") == "bold")
    x -= width / 2 if text.get("text-anchor") else 0
    return x, y - 0.75 * size, x + width, y + 0.2 * size


def _meet(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def course(wire):
    """Points along a wire, from its beginning to the foot of its arrowhead."""
    here = None
    for letter, numbers in re.findall(r"([MLC])([^MLC]+)", wire.find("{*}path").get("d")):
        values = [float(number) for number in numbers.split()]
        points = [complex(x, y) for x, y in zip(values[::2], values[1::2], strict=True)]
        if letter != "M":
            b, c, d = points if letter == "C" else (here, *points, *points)
            for t in (step / 12 for step in range(13)):
                at = (1 - t) ** 3 * here + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d
                yield at.real, at.imag
        here = points[-1]
