"""Lazy greedy best-first search with several queues, as in LAMA (Richter and Westphal 2010)."""

from heapq import heappop, heappush

from pop.forward.lookahead import Lookahead
from pop.forward.space import Node, RelaxedPlan, Space
from pop.search.run import Search

_BOOST = 1000  # turns for the queues of preferred operators, after each progress


class _Queue:
    """Holds a node with its untried operators, so that successors are made one at a time."""

    def __init__(self) -> None:
        self.heap: list[tuple[tuple[int, ...], int, Node, list[int]]] = []
        self.turns = 0

    def pop(self) -> tuple[Node, int]:
        self.turns += 1
        _, _, node, operators = self.heap[0]
        if len(operators) == 1:
            heappop(self.heap)
        return node, operators.pop()


class Greedy:
    """A complete search: it prunes only repeated states, and those that have no relaxed plan."""

    def __init__(
        self, space: Space, *, lookahead: bool, landmarks: bool, shuffled: bool = False
    ) -> None:
        self.name = "lookahead" if lookahead else "greedy search"
        landmarks = landmarks and space.layers is not None  # too dear on the largest tasks
        self._space, self._shuffled = space, shuffled
        self._use_lookahead, self._use_landmarks = lookahead, landmarks
        self._regular = [_Queue() for _ in range(1 + landmarks)]
        self._preferred = [_Queue() for _ in range(1 + landmarks)]
        self._least = [1 << 60] * (1 + landmarks)
        self._facts_seen: dict[int, int] = {}  # in the states of each estimate
        self._closed: set[int] = set()

    def search(self) -> Search:
        space = self._space
        run, moves, goal = space.run, space.moves, space.relaxation.goal
        planner, planner_work = space.planner(self._shuffled), space.planner_work
        lookahead = Lookahead(space) if self._use_lookahead else None
        init = space.ground.init
        node: Node | None = Node(init, None, (), init)
        while node:
            if moves.is_goal(node.state):
                return space.offer(node.path(), self.name)
            run.budget.count_node()
            self._closed.add(node.state)
            plan = planner(node.state, goal)
            work = planner_work // (1 if plan else 2)
            ahead = None
            if plan is None:
                run.dead_ends += 1
            else:
                work += self._enqueue(node, plan)
                if lookahead:
                    steps, state, seen = lookahead.follow(node.state, plan)
                    work, lookahead.work = work + lookahead.work, 0
                    if len(steps) > 1 and state not in self._closed:
                        ahead = Node(state, node, steps, node.seen | seen)
            yield work
            node = ahead or self._next()
        return space.exhausted(self.name)

    def _enqueue(self, node: Node, plan: RelaxedPlan) -> int:
        space, state = self._space, node.state
        moves, owner = space.moves, space.relaxation.owner
        operators = moves.applicable(state)
        space.run.generated += len(operators)
        if self._shuffled:
            space.random.shuffle(operators)
        planned = {owner[rule] for rule, _ in plan}
        preferred = [number for number in operators if number in planned]
        estimates = [len(planned)]
        if self._use_landmarks:
            wanted = space.landmarks.wanted(state, node.seen)
            estimates.append(wanted.bit_count())
            changes = moves.changes
            preferred += [n for n in operators if changes[n][1] & wanted and n not in planned]
        before = self._facts_seen.get(estimates[0], 0)
        stale = before | state == before  # novel states go first
        self._facts_seen[estimates[0]] = before | state
        order = len(self._closed)
        for index, estimate in enumerate(estimates):
            if estimate < self._least[index]:
                self._least[index] = estimate
                for queue in self._preferred:
                    queue.turns -= _BOOST
            key = (estimate, estimates[index - 1])
            if operators:
                regular = key if index else (stale, *key)
                heappush(self._regular[index].heap, (regular, order, node, operators[::-1]))
            if preferred:
                heappush(self._preferred[index].heap, (key, order, node, preferred[::-1]))
        return 25 + moves.listing_work + 3 * len(plan) + len(operators) // 2

    def _next(self) -> Node | None:
        apply, check = self._space.moves.apply, self._space.run.budget.check
        while queues := [queue for queue in (*self._preferred, *self._regular) if queue.heap]:
            check()
            parent, operator = min(queues, key=lambda queue: queue.turns).pop()
            state = apply(parent.state, operator)
            if state not in self._closed:
                return Node(state, parent, (operator,), parent.seen | state)
        return None
