import pytest

from pop import Action, Draft, PopError, Task, domains, solve
from pop.flexibility import verify
from pop.plans.parts import RepairKind, Threat
from pop.search.events import Visited
from pop.search.options import PLAIN

SUSSMAN = domains.load("sussman")


@pytest.mark.parametrize("lifted", [False, True])
@pytest.mark.parametrize("name", ["sussman", "socks-and-shoes", "briefcase"])
def test_following_the_hints_finishes_the_plan(name, lifted):
    draft = Draft.empty(domains.load(name), lifted=lifted)
    while draft.flaws:
        hint = draft.hint()
        draft = draft.apply(hint)
        assert draft.last == hint
    assert verify(draft.plan).valid
    assert draft.hint() is None


def test_the_repairs_are_those_of_the_search():
    events, draft = [], Draft.empty(SUSSMAN)
    solve(SUSSMAN, flaws="LCFR", inference=PLAIN, listener=events.append)
    first = next(event for event in events if isinstance(event, Visited))
    assert (first.flaws, first.choices) == (draft.flaws, draft.repairs(first.flaw))


def test_a_threat_is_left_to_the_user_and_an_old_draft_is_unchanged():
    paint = Action("paint", pre="dry", eff="painted")
    wash = Action("wash", eff="clean, ~dry")
    empty = draft = Draft.empty(Task([paint, wash], init="dry", goal="painted, clean"))
    for _ in range(3):
        draft = draft.apply(draft.repairs(draft.flaws[0])[0])
    (threat,) = draft.flaws
    assert isinstance(threat, Threat)
    (repair,) = draft.repairs(threat)
    assert (repair.kind, str(repair)) == (RepairKind.PROMOTION, "put wash after paint")
    assert not draft.apply(repair).flaws
    assert (len(empty.flaws), empty.plan.steps) == (2, ())
    with pytest.raises(PopError, match="not a flaw of this draft"):
        empty.apply(repair)


def test_solve_finishes_a_draft_and_keeps_its_choices():
    draft = Draft.empty(SUSSMAN)
    roundabout = draft.repairs(draft.flaws[1])[-1]  # b goes to c by way of a
    draft = draft.apply(roundabout)
    plan = solve(SUSSMAN, start=draft.plan).plan
    assert set(draft.plan.steps) <= set(plan.steps)
    assert set(draft.plan.links) <= set(plan.links)
    assert len(plan.steps) > 3
