"""Facts that every plan makes true, and the heuristic that counts those still to come."""

from collections import deque

from pop.bitset import mask_of, members
from pop.heuristics.relaxation import Relaxation


class LandmarkCount:
    """LAMA's estimate (Richter and Westphal 2010) on the causal landmarks of Zhu and Givan (2003).

    It depends on the path: `seen` is the union of the states so far.
    """

    def __init__(self, relaxation: Relaxation) -> None:
        ground = relaxation.ground
        labels = _labels(relaxation)
        found = 0
        for node in relaxation.goal:
            found |= labels.get(node, 0)
        self.landmarks = found & (1 << len(ground.facts)) - 1
        self._goals = mask_of(ground.goal.facts)
        shared: dict[int, int] = {}  # what all the first achievers of a landmark need
        pending = set(members(self.landmarks & ~ground.init))
        for pre, add in zip(relaxation.pre, relaxation.add, strict=True):
            for node in pending.intersection(add):
                if not any(labels.get(needed, -1) >> node & 1 for needed in pre):
                    shared[node] = shared.get(node, self.landmarks) & mask_of(pre)
        needers: dict[int, int] = {}
        for node, needs in shared.items():
            needers[needs] = needers.get(needs, 0) | 1 << node
        self._needers = [(nodes, needs) for needs, nodes in needers.items() if needs]

    def wanted(self, state: int, seen: int) -> int:
        """The landmarks not seen yet, and those that are false and needed again."""
        unseen = self.landmarks & ~seen
        again = self._goals
        for nodes, needs in self._needers:
            if nodes & unseen:
                again |= needs
        return unseen | again & ~state


def _labels(relaxation: Relaxation) -> dict[int, int]:
    """For each reachable node, the nodes that every relaxed plan for it needs."""
    users: list[list[int]] = [[] for _ in range(relaxation.size)]
    for rule, pre in enumerate(relaxation.pre):
        for node in pre:
            users[node].append(rule)
    labels = {fact: 1 << fact for fact in members(relaxation.ground.init)}
    queue = deque(
        rule for rule, pre in enumerate(relaxation.pre) if all(node in labels for node in pre)
    )
    queued = set(queue)
    while queue:
        rule = queue.popleft()
        queued.remove(rule)
        needs = 0
        for node in relaxation.pre[rule]:
            if node not in labels:
                break
            needs |= labels[node]
        else:
            relaxation.budget.check()
            for node in relaxation.add[rule]:
                label = labels.get(node, -1) & (needs | 1 << node)
                if label != labels.get(node):
                    labels[node] = label
                    fresh = [user for user in users[node] if user not in queued]
                    queue += fresh
                    queued.update(fresh)
    return labels
