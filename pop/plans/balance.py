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
        left = dict(self.amounts)
        drawn: dict[int, dict[int, Number]] = defaultdict(dict)  # by helper, then by harmer
        found = 0
        for harmer in members(loose & self.harmers):
            lack = -self.amounts[harmer]
            while lack:
                if offers := before[harmer] & spare:  # the usual case, a path of one pair
                    amount = min(lack, left[last := offers.bit_length() - 1])
                    drawn[last][harmer] = drawn[last].get(harmer, 0) + amount
                else:
                    path, met = _augmenting_path(harmer, before, usable, spare, drawn)
                    if not path:
                        found, usable = found | met, usable & ~met
                        break
                    amount = _send(path, min(lack, left[last := path[0][0]]), drawn)
                lack, left[last] = lack - amount, left[last] - amount
                if not left[last]:
                    spare ^= 1 << last
        return found


def _send(path: list[tuple[int, int]], most: Number, drawn: dict[int, dict[int, Number]]) -> Number:
    """Each taker on a path draws on its helper there, and gives up as much of the next one's."""
    given_up = [(helper, taker) for (_, taker), (helper, _) in pairwise(path)]
    amount = min([most, *(drawn[helper][taker] for helper, taker in given_up)])
    for helper, taker in path:
        drawn[helper][taker] = drawn[helper].get(taker, 0) + amount
    for helper, taker in given_up:
        drawn[helper][taker] -= amount
    return amount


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
