"""The last touches to a plan that flaw repair has finished. STRIPS needs no run for them."""

from attrs import evolve

from pop.flexibility.protection import protect, with_given_orderings
from pop.limits import Budget
from pop.model.formulas import TRUE, Literal, conjuncts
from pop.plans.changes import Changes
from pop.plans.parts import START, Link
from pop.plans.plan import PartialPlan
from pop.plans.support import Support


def tighten(plan: PartialPlan, budget: Budget | None = None) -> PartialPlan:
    """A finished plan with only the orderings that its links, their threats and its numbers need.

    Preconditions that nothing changes get their links from Start. A plan whose links are not all
    safe, or not all there, keeps its orderings, since it may owe its validity to any of them.
    """
    changes, order = Changes(plan.task, plan.linearize(), budget), plan.order
    support, links = Support(changes, plan.links, (), order), list(plan.links)
    complete = not plan.blocks
    for step, needed, given in zip(changes.ids, changes.needs, support.given, strict=True):
        complete &= given.decide(needed) is True
        parts = (part for part in conjuncts(needed) if isinstance(part, Literal))
        lacking = (k for k in parts if k not in given.granted and not changes.is_derived(k))
        links += [Link(START, part, step) for part in lacking if changes.knows(part)]
    plan = evolve(plan, links=tuple(links))
    if not complete or any(support.threatening(link) for link in links):
        return plan
    if not changes.watched:
        return evolve(plan, orderings=protect(support, links).orderings)
    loosened = _linked_anew(plan, budget)
    return evolve(loosened, bindings=plan.bindings) if loosened.flex >= plan.flex else plan


def with_sure_links(plan: PartialPlan) -> PartialPlan:
    """A finished plan, linked anew if its own steps and links do not show that it works.

    A search can rely on what holds in every state, such as a fluent that has only one value.
    """
    task, effects = plan.task, (e for action in plan.task.actions for e in action.effects)
    if not task.features and all(effect.condition == TRUE for effect in effects):
        return plan
    from pop.plans import link_faults  # STRIPS starts without it

    if not (link_faults(plan) or plan.shortfalls):
        return plan
    return with_given_orderings(_linked_anew(plan), plan)


def _linked_anew(plan: PartialPlan, budget: Budget | None = None) -> PartialPlan:
    from pop.flexibility.generalization import generalize, replay

    return generalize(replay(plan.task, plan.linearize(), budget), plan.links)
