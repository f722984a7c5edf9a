"""Pictures of plans with numbers, rules, time and blocks."""

import random
import re

import pytest
from attrs import evolve

from pop import Action, PopError, Task, deorder, solve
from pop.flexibility import eog
from pop.model import DurativeAction
from pop.simulator import simulate
from pop.visualize import render, save_frames
from tests.support import random_task
from tests.visualize.pictured import (
    Picture,
    box_of,
    course,
    market,
    needs_renderer,
    solved,
    trips,
    wired,
)

pytestmark = needs_renderer


def pantry():
    actions = [Action("eat(?x)", "tins >= 2", "tins -= 2, fed(?x)"), Action("buy", eff="tins += 3")]
    task = Task(actions, "tins = 4", "fed(a), fed(b), fed(c)")
    return eog(task, [("eat", ("a",)), ("eat", ("b",)), ("buy", ()), ("eat", ("c",))])


def test_levels_are_the_worst_and_best_of_all_orders():
    plan, seen = pantry(), {}
    for order in plan.linearizations():
        for step, state in zip(order, simulate(plan.task, order).states, strict=False):
            seen.setdefault(str(step), []).extend(state.values.values())
    picture = Picture.of(plan)
    for name, levels in seen.items():
        span = " to ".join(map(str, sorted({min(levels), max(levels)})))
        assert f"the level of tins before {name} is {span}" in picture.tips("level")
    assert picture.faults() == []
    assert not Picture.of(plan, levels=False).groups("level")


def test_a_shortfall_is_drawn_as_an_open_condition():
    picture = Picture.of(evolve(pantry(), orderings=()))
    assert picture.texts("open") == ["tins >= 2"] * 3
    assert all(row.get("data-flaw").startswith("shortfall") for row in picture.groups("open"))


def test_a_derived_condition_heads_the_facts_that_it_rests_on():
    rows = [g for g in Picture.of(wired()).groups("row") if g.get("data-step") == "1"]
    first, *others = (row.find("{*}text").text for row in rows)
    assert first == "live(c), by rule"
    assert {"closed(a, b)", "closed(b, c)"} <= set(others)


def test_a_running_plans_chart_shows_the_time_and_what_is_over():
    picture = Picture.of(market(), now=5)
    assert picture.texts("now") == ["now: 5"]
    assert sorted(tip.split()[0] for tip in picture.tips("over")) == ["rest", "walk"]
    assert next(course(picture.groups("now")[0]))[0] == picture.cards()[market().step("buy").id][0]
    assert picture.faults() == []
    with pytest.raises(PopError, match="only the Gantt chart"):
        render(solved("sussman"), now=1)


@pytest.mark.parametrize(("closes", "shown"), [(5, True), (500, False)])
def test_the_legend_has_a_deadline_only_if_the_chart_has(closes, shown):
    buy = DurativeAction("buy", duration=4, during="open", eff="bought")
    plan = solve(Task([buy], "open", "bought", timed_literals={closes: "~open"})).plan
    assert ("must end by" in Picture.of(plan).texts("legend")[0]) == shown


def test_a_gantt_chart_has_its_bars_links_and_windows_to_scale():
    plan = market()
    picture, network = Picture.of(plan), plan.network
    ticks = {t.text: float(t.get("x")) for t in picture.groups("axis")[0].findall("{*}text")}

    def at(*times):
        unit = (ticks["10"] - ticks["0"]) / 10
        return pytest.approx([ticks["0"] + unit * float(time) for time in times], abs=0.3)

    bars = picture.cards()
    for step, start in network.earliest.items():
        assert list(bars[step][::2]) == at(start, start + network.durations[step])
    assert list(box_of(picture.groups("window")[0].find("{*}rect"))[::2]) == at(5, 10)
    assert sorted(next(course(link))[0] for link in picture.groups("link")) == at(2, 5)
    rest = next(g for g in picture.groups("step") if g.find("{*}text").text == "rest")
    assert [max(x for x, _ in course(rest))] == at(network.makespan)
    assert all(word in picture.texts("legend")[0] for word in ("slack", "window", "must end by"))


@pytest.mark.parametrize("file_format", ["dot", "mmd"])
def test_formats_without_positions_give_the_times_on_the_cards(file_format):
    assert "starts at 0 to 8, lasts 1" in render(market(), file_format).decode()
    with pytest.raises(PopError, match="no Gantt chart"):
        render(market(), file_format, view="gantt")


@pytest.mark.parametrize("view", ["auto", "folded", "orderings", "blocks", "timeline"])
@pytest.mark.parametrize("direction", ["right", "down"])
def test_each_block_is_framed_and_says_what_it_borrows(view, direction):
    plan = trips(4)
    picture = Picture.of(plan, view=view, direction=direction)
    frames = [box_of(group.find("{*}rect")) for group in picture.groups("block")]
    held = [
        {s for s, (x, y, *_) in picture.cards().items() if left < x < right and top < y < bottom}
        for left, top, right, bottom in frames
    ]
    assert sorted(map(sorted, held)) == sorted(map(sorted, plan.blocks))
    assert picture.texts("note") == ["free, home"] * 4
    assert picture.faults() == []


def test_the_view_of_blocks_shows_every_step_once_and_nothing_overlaps():
    rng = random.Random(2)
    plans = [solve(random_task(rng, "strips"), node_limit=300).plan for _ in range(8)]
    for given in [solved("blocks:9"), solved("logistics:5"), *filter(None, plans)]:
        plan = deorder(given.task, given.calls(), "block").plan
        picture = Picture.of(plan, view="blocks")
        names = [name for name in picture.tips("step") if name != "Finish"]
        assert sorted(names) == sorted(plan.name(step) for step in plan.steps)
        assert len(picture.groups("block")) == len(plan.blocks)
        assert picture.faults() == []


def test_dot_and_mermaid_keep_the_blocks():
    assert render(trips(3), "dot", view="folded").count(b"subgraph cluster") == 3
    assert len(re.findall(rb"subgraph .*borrows", render(trips(3), "mmd", view="folded"))) == 3


def test_the_frames_of_a_timed_plan_add_its_steps_in_their_places(tmp_path):
    frames = [Picture(path.read_bytes()).cards() for path in save_frames(market(), tmp_path)]
    assert [len(frame) for frame in frames] == [0, 1, 2, 3]
    assert all(frame.items() <= frames[-1].items() for frame in frames)
