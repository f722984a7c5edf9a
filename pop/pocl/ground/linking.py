"""Linking, retracting and settling the steps of a ground plan that has no threats.

The steps' numbers give an order that works, and stay in that order.
"""

from collections.abc import Sequence

from pop.bitset import mask_of, members
from pop.grounding.states import satisfies
from pop.grounding.task import Condition, Operator
from pop.grounding.transitions import Transitions
from pop.plans.parts import FINISH, START
from pop.pocl.ground.node import Aside, Choice, GroundNode, Link, Open
from pop.pocl.ground.space import GroundSpace
from pop.pocl.ground.steps import Steps
from pop.pocl.order import START_BEFORE_FINISH
from pop.pocl.retraction import Remainder, arranged


def linked(space: GroundSpace, steps: Steps, states: Sequence[int], goals: int) -> GroundNode:
    """The plan in which each condition has the earliest producer that can supply it.

    Finish gets links for `goals`, or for its whole goal if that holds in the last of the `states`.
    """
    ground, moves = space.ground, space.moves
    waiting: list[Open | Choice] = []
    if moves.is_goal(states[-1]):
        goals = moves.goal_support(states[-1])
    else:
        unmet = moves.goal & ~goals & ~ground.compared
        waiting += [Open(fact, FINISH) for fact in members(unmet)]
        waiting += [Choice(ways, FINISH) for ways in ground.goal.disjunctions]
        if ground.axioms:
            goals = mask_of(moves.support(states[-1], Condition(tuple(members(goals)))))
    wanted = {fact: [FINISH] for fact in members(goals)}
    links: list[Link] = []
    confronted: set[tuple[int, int]] = set()
    needs = []
    for step in range(len(steps.operators) - 1, FINISH, -1):
        operator, state = ground.operators[steps.operators[step]], states[step - 2]
        gives, pre, mask = operator.add, operator.pre, steps.profiles[step].needs
        if operator.conditional or operator.disjunctions or ground.axioms:
            gives, pre, off = _relied_on(moves, operator, state, wanted)
            confronted.update((step, effect) for effect in off)
            mask = mask_of(pre)
        needs.append(mask)
        for fact in gives:
            if fact in wanted and not state >> fact & 1:
                links += [(step, fact, consumer) for consumer in wanted.pop(fact)]
        for fact in pre:
            if fact in wanted:
                wanted[fact].append(step)
            else:
                wanted[fact] = [step]
    for fact, consumers in wanted.items():
        if not ground.compared >> fact & 1:
            links += [(START, fact, consumer) for consumer in consumers]
    node = GroundNode(
        steps=steps,
        order=START_BEFORE_FINISH,
        links=tuple(reversed(links)),
        needs=(0, goals, *reversed(needs)),
        confronted=frozenset(confronted),
        aside=Aside(conditions=waiting),
    )
    return _ordered(space, node)


def _relied_on(
    moves: Transitions, operator: Operator, state: int, wanted: dict[int, list[int]]
) -> tuple[tuple[int, ...], tuple[int, ...], list[int]]:
    """What a step gives, what it must need for that, and the effects to keep from happening."""
    gives, off = operator.add, []
    pre = moves.support(state, Condition(operator.pre, operator.disjunctions))
    for index, effect in enumerate(operator.conditional):
        if satisfies(state, effect.condition):
            fresh = (f in wanted and f not in gives and not state >> f & 1 for f in effect.add)
            if effect.changes or any(fresh):
                gives += effect.add
                pre += moves.support(state, effect.condition)
        elif effect.changes or any(fact in wanted and state >> fact & 1 for fact in effect.delete):
            off.append(index)
            pre += moves.support(state, effect.unless)
    return gives, tuple(dict.fromkeys(pre)), off


def retracted(space: GroundSpace, node: GroundNode, sequence: Sequence[int]) -> GroundNode:
    """The plan with only the steps of `sequence`. What the others gave is open again."""
    remainder = Remainder(sequence)
    place = remainder.place
    links, broken = remainder.split(node.links)
    node = node._replace(
        steps=node.steps.only(remainder.steps, space.moves.costs),
        links=tuple(links),
        open=tuple([Open(fact, step) for _, fact, step in broken]),
        needs=tuple([node.needs[step] for step in remainder.steps]),
        confronted=frozenset((place[s], effect) for s, effect in node.confronted if s in place),
    )
    return _ordered(space, node)


def _ordered(space: GroundSpace, node: GroundNode) -> GroundNode:
    """The plan with the orderings that its links and its numbers need."""
    steps, operators = node.steps, space.ground.operators
    undoes = [profile.destroys for profile in steps.profiles]
    for step, profile in enumerate(steps.profiles):
        if profile.risks:
            effects = enumerate(operators[steps.operators[step]].conditional)
            possible = (e.delete for index, e in effects if (step, index) not in node.confronted)
            undoes[step] = profile.destroys.union(*possible)
    linkless = space.resources.orderings(node) if space.resources else ()
    order, protections = arranged(undoes, [(link[1], link) for link in node.links], linkless)
    return node._replace(order=order, protections=protections)


def settled(node: GroundNode, first: int, guarded: int) -> GroundNode:
    """The plan with the steps before `first` settled. No new step will undo a `guarded` goal."""
    aside: list[Link] = []
    links: list[Link] = []
    spent: dict[int, int] = {}
    for link in node.links:
        producer, fact, consumer = link
        if consumer == FINISH:
            (aside if producer < first and guarded >> fact & 1 else links).append(link)
        elif consumer < first:
            aside.append(link)
        else:
            links.append(link)
            if fact in node.steps.profiles[consumer].destroys:
                spent[fact] = spent.get(fact, 0) | 1 << producer
    return node._replace(
        steps=node.steps.indexed(first),
        order=node.order.settling(first),
        links=tuple(links),
        spent=spent,
        aside=Aside(aside, node.aside.conditions),
    )
