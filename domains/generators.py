"""Problems of any size. The same arguments always give the same problem, and each has a plan."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random

from pop.errors import PopError
from pop.model.task import Task
from pop.pddl import parse_task

MAX_SIZE = 100_000
MAX_DISCS = 500  # `smaller` holds of every two discs


def blocks(n: int, seed: int = 0, *, arm: bool = True) -> Task:
    """Turn random towers of `n` blocks into others, with an arm or with the three operators."""
    return parse_task(*blocks_source(n, seed, arm))


def logistics(packages: int, seed: int = 0, *, cities: int | None = None) -> Task:
    """Deliver packages among cities, each with an airport, a depot and a truck.

    By default there is a city for every three packages. There is a plane for every four cities.
    """
    return parse_task(*logistics_source(packages, seed, cities))


def hanoi(n: int, seed: int | None = None) -> Task:
    """Move `n` discs to the right peg: from the left one, or with a seed from random pegs."""
    return parse_task(*hanoi_source(n, seed))


def blocks_source(n: int, seed: int = 0, arm: bool = True) -> tuple[str, str]:
    _check_size(n, "blocks", MAX_SIZE)
    rng = Random(seed)
    names = _numbered("b", n)
    init = ["arm-empty"] if arm else []
    for tower in _random_towers(names, rng):
        init += [f"clear {tower[0]}", *_resting(tower), f"table {tower[-1]}"]
    goal = [
        fact
        for tower in _random_towers(names, rng)
        for fact in [f"table {tower[-1]}", *reversed(_resting(tower))]
    ]
    domain = "blocks-arm" if arm else "blocks"
    return _source(domain, f"blocks-{n}-{seed}", {"": names}, init, goal)


def logistics_source(packages: int, seed: int = 0, cities: int | None = None) -> tuple[str, str]:
    _check_size(packages, "packages", MAX_SIZE)
    cities = max(2, packages // 3) if cities is None else cities
    _check_size(cities, "cities", MAX_SIZE)
    rng = Random(seed)
    objects = {
        "city": _numbered("city", cities),
        "airport": _numbered("airport", cities),
        "place": _numbered("depot", cities),
        "truck": _numbered("truck", cities),
        "plane": _numbered("plane", (cities + 3) // 4),
        "package": _numbered("package", packages),
    }
    init, goal = [], []
    for n in range(1, cities + 1):
        init += [f"in-city airport{n} city{n}", f"in-city depot{n} city{n}"]
        init.append(f"at truck{n} {rng.choice(['airport', 'depot'])}{n}")
    init += [f"at {plane} {rng.choice(objects['airport'])}" for plane in objects["plane"]]
    places = objects["airport"] + objects["place"]
    for package in objects["package"]:
        origin, destination = rng.sample(places, 2)
        init.append(f"at {package} {origin}")
        goal.append(f"at {package} {destination}")
    return _source("logistics", f"logistics-{packages}-{seed}", objects, init, goal)


def hanoi_source(n: int, seed: int | None = None) -> tuple[str, str]:
    _check_size(n, "discs", MAX_DISCS)
    rng = Random(seed)
    discs, pegs = _numbered("d", n), ["left", "middle", "right"]
    start = {disc: "left" if seed is None else rng.choice(pegs) for disc in discs}
    init = [f"smaller {disc} {big}" for i, disc in enumerate(discs, 1) for big in discs[i:] + pegs]
    for peg in pegs:
        tower = [*(disc for disc in discs if start[disc] == peg), peg]
        init += [f"clear {tower[0]}", *_resting(tower)]
    goal = reversed(_resting([*discs, "right"]))
    name = f"hanoi-{n}" if seed is None else f"hanoi-{n}-{seed}"
    return _source("hanoi", name, {"disc": discs, "peg": pegs}, init, goal)


def _check_size(size: int, things: str, most: int) -> None:
    if not 1 <= size <= most:
        raise PopError(f"a generated problem has from 1 to {most:,} {things}, not {size:,}")


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}{number}" for number in range(1, count + 1)]


def _random_towers(names: Sequence[str], rng: Random) -> list[list[str]]:
    """Towers, each from top to bottom. There are about √n, as in a uniformly random state."""
    shuffled = rng.sample(names, len(names))
    cuts = [i for i in range(1, len(names)) if rng.random() < len(names) ** -0.5]
    return [shuffled[start:end] for start, end in pairwise([0, *cuts, len(names)])]


def _resting(tower: Sequence[str]) -> list[str]:
    return [f"on {upper} {lower}" for upper, lower in pairwise(tower)]


def _source(
    domain: str,
    name: str,
    objects: Mapping[str, Sequence[str]],
    init: Iterable[str],
    goal: Iterable[str],
) -> tuple[str, str]:
    def lines(items: Iterable[str]) -> str:
        return "".join(f"\n    {item}" for item in items)

    typed = (" ".join(names) + (f" - {kind}" if kind else "") for kind, names in objects.items())
    problem = (
        f"(define (problem {name})\n"
        f"  (:domain {domain})\n"
        f"  (:objects{lines(typed)})\n"
        f"  (:init{lines(f'({fact})' for fact in init)})\n"
        f"  (:goal (and{lines(f'({fact})' for fact in goal)})))\n"
    )
    return (Path(__file__).parent / domain / "domain.pddl").read_text("utf-8"), problem
