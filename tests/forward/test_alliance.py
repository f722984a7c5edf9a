"""The default engine's turns for flaw repair."""

from itertools import islice

from pop import Action, Task, domains, solutions, solve, verify
from pop.forward import engine
from pop.plans import link_faults
from pop.search.events import Note


def canteen(guests):
    """A tray takes any number of meals, so one trip for each table is enough."""
    actions = [
        Action("cook(?m)", pre="raw(?m)", eff="cooked(?m), ~raw(?m)"),
        Action("put(?m, ?t)", pre="cooked(?m), at(?t, kitchen)", eff="on(?m, ?t), ~cooked(?m)"),
        Action("push(?t, ?a, ?b)", pre="at(?t, ?a), place(?b)", eff="at(?t, ?b), ~at(?t, ?a)"),
        Action(
            "serve(?m, ?t, ?g, ?p)",
            pre="on(?m, ?t), at(?t, ?p), sits(?g, ?p)",
            eff="fed(?g), ~on(?m, ?t)",
        ),
    ]
    init = ["at(tray, kitchen), place(kitchen), place(p0), place(p1)"]
    init += [f"raw(m{n}), sits(g{n}, p{n % 2})" for n in range(guests)]
    return Task(actions, ", ".join(init), ", ".join(f"fed(g{n})" for n in range(guests)))


def test_the_default_uses_flaw_repair_where_its_plan_is_better():
    first, better = islice(solutions(canteen(17)), 2)
    assert (first.engine, better.engine) == ("forward", "pocl")
    assert better.plan.cost < first.plan.cost
    assert verify(better.plan).valid
    assert not link_faults(better.plan)


def test_the_agenda_finds_the_first_plan_where_forward_search_is_stuck(monkeypatch):
    def stuck(*_):
        while True:
            yield 10_000

    monkeypatch.setattr(engine, "head_start", lambda *_: iter(()))
    monkeypatch.setattr(engine, "portfolio", stuck)
    first, better = islice(solutions(domains.logistics(20)), 2)
    assert (first.engine, first.strategy) == ("pocl", "agenda")
    assert better.plan.cost < first.plan.cost


def test_a_listener_hears_only_of_gains_and_changes_nothing():
    task, events = canteen(17), []
    heard = list(islice(solutions(task, listener=events.append), 2))
    assert heard == list(islice(solutions(task), 2))
    assert {type(event) for event in events} == {Note}


def test_the_last_plan_is_shared_out_among_agents_at_the_same_cost(monkeypatch):
    work = Action("work(?r, ?j)", pre="ready(?r), job(?j)", eff="busy(?r, ?j), ~ready(?r)")
    rest = Action("rest(?r, ?j)", pre="busy(?r, ?j)", eff="done(?j), ready(?r), ~busy(?r, ?j)")
    init = [*(f"ready(r{n})" for n in range(3)), *(f"job(j{n})" for n in range(6))]
    task = Task([work, rest], init, [f"done(j{n})" for n in range(6)])
    given = [f"{name}(r{int(n > 4)}, j{n})" for n in range(6) for name in ("work", "rest")]
    monkeypatch.setattr(engine.Forward, "improve", lambda _: iter(()))
    result = solve(task, improve=given)
    assert (result.strategy, result.plan.cost) == ("rebinding", 12)
    assert result.plan.flex > 40 / 66  # the given plan leaves 20 pairs unordered
