"""The bookkeeping of the flaw-repair loop: its counts, and events for a listener."""

from collections.abc import Sequence
from typing import Generic

from pop.pocl.space import F, N, PlanSpace, R
from pop.search.events import DeadEnd, Generated, Solved, Visited
from pop.search.run import Run


class Log(Generic[N, F, R]):
    """Counts always. Plans are given names and numbers only while somebody listens."""

    def __init__(self, space: PlanSpace[N, F, R], run: Run, root: N, note: str) -> None:
        self._space = space
        self._run = run
        self._numbers: dict[int, tuple[int, N]] = {}  # holds each node, so its id stays its own
        run.generated += 1
        if run.listener:
            run.tell(Generated(self._number(root), space.export(root), note=note))

    def visited(self, node: N, flaw: F, repairs: Sequence[R]) -> None:
        space, run = self._space, self._run
        run.flaws[space.flaw_kind(flaw)] += 1
        run.dead_ends += not repairs
        if run.listener:
            flaws = tuple(space.export_flaw(node, each) for each in space.flaws(node))
            choices = tuple(space.export_repair(node, flaw, repair) for repair in repairs)
            run.tell(Visited(self._number(node), flaws, space.export_flaw(node, flaw), choices))
            if not repairs:
                run.tell(DeadEnd(self._number(node), "the flaw has no repair"))

    def repaired(self, parent: N, flaw: F, repair: R, child: N | None, alive: bool) -> None:
        space, run = self._space, self._run
        run.budget.check()  # one flaw may have thousands of repairs
        run.repairs[space.repair_kind(repair).value] += 1
        run.generated += 1
        run.dead_ends += not alive
        if not run.listener:
            return
        told = space.export_repair(parent, flaw, repair)
        if child is None:
            number = next(run.node_numbers)
            run.tell(Generated(number, space.export(parent), self._number(parent), told))
        else:
            number, forced = self._number(child), space.forced(child)
            run.tell(Generated(number, space.export(child), self._number(parent), told, forced))
        if not alive:
            run.tell(DeadEnd(number, space.why_dead(parent, flaw, repair)))

    def solved(self, node: N) -> None:
        if self._run.listener:
            self._run.tell(Solved(self._number(node)))

    def _number(self, node: N) -> int:
        if id(node) not in self._numbers:
            self._numbers[id(node)] = next(self._run.node_numbers), node
        return self._numbers[id(node)][0]
