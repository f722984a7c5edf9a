"""How far steps that are unordered with a step can lower a sum of fluents before it.

Counting every harmful step and no helpful one is Laborie's balance constraint (2003). Where a
harmful step must follow a helpful one, the true worst case is a minimum cut (Muscettola 2002).
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from pop.bitset import mask_of, members
from pop.model.formulas import Number


class Balance:
    """`amounts` says by place what each step adds to the sum."""

    def __init__(self, amounts: Mapping[int, Number]) -> None:
        self.amounts = amounts
        self.helpers = mask_of(place for place, amount in amounts.items() if amount > 0)
        self.harmers = mask_of(place for place, amount in amounts.items() if amount < 0)
        self._alike: dict[Number, int] = defaultdict(int)
        for place, amount in amounts.items():
            self._alike[amount] |= 1 << place

    def total(self, places: int) -> Number:
        places &= self.helpers | self.harmers
        if places.bit_count() < len(self._alike):
            return sum(self.amounts[place] for place in members(places))
        return sum(amount * (places & alike).bit_count() for amount, alike in self._alike.items())

    def worst(self, loose: int, before: Sequence[int]) -> int:
        """The loose steps that do most harm by going first, with all that they must follow.

        Each harmer draws on the helpers before it, and may send an earlier harmer to others. The
        steps that one meets in vain are the harmful side of the minimum cut.
        """
        usable = spare = loose & self.helpers
        if not usable:
            return loose & self.harmers
        left = {place: self.amounts[place] for place in members(spare)}
        drawn: dict[int, dict[int, Number]] = defaultdict(dict)  # by helper, then by harmer
        found = 0
        for harmer in members(loose & self.harmers):
            lack = -self.amounts[harmer]
            while lack:
                path, met = _augmenting_path(harmer, before, usable, spare, drawn)
                if not path:
                    found, usable = found | met, usable & ~met
                    break
                given_up = [(helper, taker) for (_, taker), (helper, _) in pairwise(path)]
                last = path[0][0]
                amount = min(lack, left[last], *(drawn[h][taker] for h, taker in given_up))
                for helper, taker in path:
                    drawn[helper][taker] = drawn[helper].get(taker, 0) + amount
                for helper, taker in given_up:
                    drawn[helper][taker] -= amount
                lack, left[last] = lack - amount, left[last] - amount
                spare ^= (not left[last]) << last
        return found


def _augmenting_path(
    harmer: int,
    before: Sequence[int],
    usable: int,
    spare: int,
    drawn: Mapping[int, Mapping[int, Number]],
) -> tuple[list[tuple[int, int]], int]:
    """Pairs of a helper and its taker, from a `spare` one back to `harmer`; and the places met."""
    came: dict[int, tuple[int, int]] = {}  # for a harmer: the pair that would take its helper
    queue, met = [harmer], 1 << harmer
    for taker in queue:
        offers = before[taker] & usable & ~met
        if offers & spare:
            path = [((offers & spare).bit_length() - 1, taker)]
            while path[-1][1] != harmer:
                path.append(came[path[-1][1]])
            return path, met
        met |= offers
        for helper in members(offers):
            for other, amount in drawn[helper].items():
                if amount and not met >> other & 1:
                    came[other], met = (helper, taker), met | 1 << other
                    queue.append(other)
    return [], met
