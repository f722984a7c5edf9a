"""Remarks on a plan, such as a marker's."""

from collections.abc import Hashable, Sequence
from typing import TypeAlias

from attrs import frozen

from pop.plans.parts import Ordering
from pop.teaching.faults import Fault, Part

from ..wording import typeset
from .parts import PLAIN, Flag, Tone


@frozen
class Remark:
    """Words under a picture. Their number marks `parts` as wrong, or else as `needless`."""

    text: str
    parts: tuple[Part, ...] = ()
    needless: bool = False


RemarkLike: TypeAlias = Remark | Fault


class Flags:
    """The flag that remarks put on each part."""

    def __init__(self, remarks: Sequence[RemarkLike]) -> None:
        self.parts = list(dict.fromkeys(part for remark in remarks for part in remark.parts))
        self.listed = tuple(
            (
                Flag(Tone.NEEDLESS if remark.needless else Tone.WRONG, (number,)),
                typeset(remark.text),
            )
            for number, remark in enumerate(remarks, start=1)
        )
        self._flags: dict[Hashable, list[Flag]] = {}
        for remark, (flag, _) in zip(remarks, self.listed, strict=True):
            for part in remark.parts:
                self._flags.setdefault(_key(part), []).append(flag)

    def of(self, *parts: Part) -> Flag:
        """The flag for something that shows all of `parts`. What is wrong outweighs the rest."""
        flags = self._flags and [f for part in parts for f in self._flags.get(_key(part), ())]
        if not flags:
            return PLAIN
        tone = Tone.WRONG if any(flag.tone is Tone.WRONG for flag in flags) else Tone.NEEDLESS
        return Flag(tone, tuple(sorted({flag.numbers[0] for flag in flags})))


def _key(part: Part) -> Hashable:
    """One arrow shows an ordering, whatever its reasons."""
    return (part.before, part.after) if isinstance(part, Ordering) else part
