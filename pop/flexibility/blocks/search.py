"""The search for the blocks that leave the fewest pairs of steps ordered.

A descent takes each ordering in turn, and keeps the blocks that remove it if the plan gains. Then
some blocks are broken up or moved, the descent runs again there, and the result is kept if it is
no worse.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from random import Random
from typing import TYPE_CHECKING

from pop.bitset import mask_of, members
from pop.flexibility.blocks.growth import Growth
from pop.flexibility.blocks.units import Layout, Unit
from pop.flexibility.footprints import shuffled
from pop.limits import Budget, LimitReached
from pop.memo import Memo

if TYPE_CHECKING:
    from pop.flexibility.blocks.substitution import Substitution

PATIENCE = 5_000  # work without a gain, for each step
STARTS = 4  # of the search with substitution, which soon settles on a small plan
DEEPEST = 40  # levels of blocks within blocks that are searched


class BlockSearch:
    """`best` is the best layout so far. Work is in rough microseconds."""

    def __init__(self, layout: Layout, seed: int, budget: Budget) -> None:
        self.best, self._rng, self._budget = layout, Random(seed), budget
        self.work = self._allowance = 0

    def run(self, allowance: int) -> None:
        """Go on until the allowance or the budget is spent, or a long stretch brings no gain."""
        self._allowance = self.work + allowance
        self.best = self._descend(self.best, set(self.best.units))
        self._climb(self.best, PATIENCE, self._vary)

    def substitute(self, allowance: int, planner: Substitution, starts: Sequence[Layout]) -> None:
        """The same with steps planned anew, from each of `starts` in turn."""

        def change(layout: Layout) -> Layout:
            is_new = self._rng.random() < 0.8
            return self._substitute(layout, planner) if is_new else self._vary(layout)

        self._allowance = self.work + allowance
        for start in islice(cycle(starts), STARTS):
            self._climb(start, 3 * PATIENCE, change)

    def _climb(self, layout: Layout, patience: int, change: Callable[[Layout], Layout]) -> None:
        begun, least = self.work, layout.rigidity
        end = begun + patience * layout.size
        while self.best.pairs and self.work < end and not self._is_over():
            layout = change(layout)
            if layout.rigidity < least:
                least, end = layout.rigidity, 2 * self.work - begun + patience * layout.size
                self.best = layout if least < self.best.rigidity else self.best

    def _is_over(self) -> bool:
        try:
            self._budget.check()
        except LimitReached:
            return True
        return self.work > self._allowance

    def _layout(self, layout: Layout, units: Sequence[Unit]) -> Layout:
        self.work += 10 + 3 * len(units)
        return layout.of(units)

    def _index(self, layout: Layout) -> Growth:
        self.work += 10 + 4 * len(layout.units)
        return Growth(layout)

    def _descend(self, layout: Layout, fresh: set[Unit], depth: int = 0) -> Layout:
        """Try the orderings of the `fresh` units, and of the blocks that come of them."""
        tried: set[tuple[Unit, Unit]] = set()
        while len(layout.units) > 1 and not self._is_over():
            growth, units = self._index(layout), layout.units
            orderings = [
                (a, b) for a, b in growth.orderings if units[a] in fresh or units[b] in fresh
            ]
            self._rng.shuffle(orderings)
            blocks = Memo[int, Unit](lambda group: self._block(growth, group))  # noqa: B023
            seen: set[tuple[int, int]] = set()
            better = None
            for first, second in orderings:
                if (units[first], units[second]) in tried or self._is_over():
                    continue
                tried.add((units[first], units[second]))
                for groups in growth.pairs(first, second):
                    if groups not in seen:
                        seen.add(groups)
                        trial = self._layout(layout, growth.grouped(*groups, blocks))
                        if trial.pairs < (better or layout).pairs:
                            better = trial
                self.work, growth.work = self.work + growth.work, 0
                if better:
                    break
            if better is None:
                break
            old = set(units)
            units = [u if u in old else self._polished(u, depth + 1) for u in better.units]
            fresh = fresh | set(units) - old
            layout = better if units == better.units else self._layout(layout, units)
        return layout

    def _block(self, growth: Growth, group: int) -> Unit:
        self.work += 10 + 4 * group.bit_count()
        return Unit.block([growth.units[index] for index in members(group)])

    def _polished(self, block: Unit, depth: int) -> Unit:
        if block.parts is None or len(block.parts.units) < 3 or depth > DEEPEST:
            return block
        parts = self._descend(block.parts, set(block.parts.units), depth)
        return block if parts is block.parts else block.with_parts(parts)

    def _pick(self, units: Sequence[Unit]) -> Unit:
        """The unit of a random step."""
        return self._rng.choices(units, [unit.size for unit in units])[0]

    def _shuffled(self, layout: Layout) -> list[Unit]:
        self.work += 10 + 2 * len(layout.units)
        return [layout.units[index] for index in shuffled(layout.before(), self._rng)]

    def _vary(self, layout: Layout, depth: int = 0) -> Layout:
        """One change around a random step, at one of the levels that hold it."""
        rng, chosen = self._rng, self._pick(layout.units)
        if chosen.parts and len(chosen.parts.units) > 2 and depth < DEEPEST and rng.random() < 0.5:
            parts = self._vary(chosen.parts, depth + 1)
            if parts is chosen.parts:
                return layout
            units = [chosen.with_parts(parts) if unit is chosen else unit for unit in layout.units]
            return self._layout(layout, units)
        units = self._shuffled(layout)
        index = units.index(chosen)
        if rng.random() < 0.3:
            fresh = self._relocate(layout, units, index)
        else:
            reach, is_thorough = int(rng.expovariate(0.3)), rng.random() < 0.3
            near = slice(max(index - reach, 0), index + reach + 1)
            units[near] = freed = [
                part
                for unit in units[near]
                for part in (unit.parts.units if unit.parts and not is_thorough else unit.steps())
            ]
            fresh = set(freed)
        return self._settled(layout, units, fresh, depth) if fresh else layout

    def _settled(self, old: Layout, units: list[Unit], fresh: set[Unit], depth: int = 0) -> Layout:
        new = self._descend(self._layout(old, units), fresh, depth)
        return new if new.rigidity <= old.rigidity else old

    def _substitute(self, layout: Layout, substitution: Substitution) -> Layout:
        """Plan a random block anew, or a few units around a random step."""
        rng, units = self._rng, self._shuffled(layout)
        known, chosen = set(units), self._pick(units)
        while chosen.parts and (chosen.size > 12 or rng.random() < 0.3):
            index = units.index(chosen)
            units[index : index + 1] = chosen.parts.units
            chosen = self._pick(chosen.parts.units)
        index, reach = units.index(chosen), 0.8 if chosen.parts else 0.3
        start, end = index - int(rng.expovariate(reach)), index + 1 + int(rng.expovariate(reach))
        found = substitution.replaced(units, max(start, 0), end, rng)
        self.work, substitution.work = self.work + substitution.work, 0
        return layout if found is None else self._settled(layout, found, set(found) - known)

    def _relocate(self, layout: Layout, units: list[Unit], index: int) -> set[Unit]:
        """Move a unit to another point at which all works. Returns it and its neighbours."""
        unit, goal = units.pop(index), mask_of(layout.goal)
        states = [mask_of(layout.init)]
        for other in units:
            if other.needs & ~states[-1]:
                break
            states.append(states[-1] & ~other.takes | other.gives)
        needed = [goal]  # what the rest needs, from the end backwards
        for other in reversed(units):
            if needed[-1] & other.takes:
                break
            needed.append(needed[-1] & ~other.gives | other.needs)
        self.work += len(units)
        points = [
            point
            for point in range(len(units) + 1 - len(needed), len(states))
            if not unit.needs & ~states[point]
            and not needed[len(units) - point] & ~(states[point] & ~unit.takes | unit.gives)
        ]
        # Points next to the old one are mostly those that its order allowed anyway.
        points = [p for p in points if abs(p - index) != abs(points.index(p) - points.index(index))]
        if not points:
            return set()
        units.insert(point := self._rng.choice(points), unit)
        return {*units[max(point - 1, 0) : point + 2], *units[max(index - 1, 0) : index + 2]}


def tidied(layout: Layout, budget: Budget, depth: int = 0) -> Layout:
    """Without the blocks that gain nothing, as far as time allows."""
    index = 0
    while index < len(layout.units) and budget.remaining > 0 and depth < DEEPEST:
        units = list(layout.units)
        if inner := units[index].parts:
            trial = layout.of([*units[:index], *inner.units, *units[index + 1 :]])
            if trial.pairs <= layout.pairs:
                layout = trial
                continue
            if (parts := tidied(inner, budget, depth + 1)) is not inner:
                units[index] = units[index].with_parts(parts)
                layout = layout.of(units)
        index += 1
    return layout
