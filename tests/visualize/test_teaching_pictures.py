"""Pictures for slides and for marking."""

from itertools import combinations

import pytest
from attrs import evolve

from pop import START, Link, OpenCondition, Ordering, PopError
from pop.model.formulas import conjuncts
from pop.visualize import Remark, render, save_frames
from tests.visualize.pictured import (
    Picture,
    chain,
    course,
    needs_renderer,
    recorded,
    solved,
    text_box,
    told,
)

pytestmark = needs_renderer


@pytest.mark.parametrize("direction", ["right", "down"])
@pytest.mark.parametrize("name", ["sussman", "shopping", "logistics"])
def test_each_threat_leaves_its_effect_on_a_track_of_its_own(name, direction):
    plan = evolve(solved(name, optimal=True), orderings=())
    picture = Picture.of(plan, direction=direction)
    arrows = dict(
        zip(picture.tips("wire", "threat"), picture.groups("wire", "threat"), strict=True)
    )
    assert len(arrows) == len(plan.threats) > 1
    for threat in plan.threats:
        _, y = next(course(arrows[told(plan, threat)]))
        rows = [g for g in picture.groups("row") if g.get("data-step") == str(threat.step)]
        texts = [(text.text, text_box(text)) for row in rows for text in row.findall("{*}text")]
        assert [text for text, box in texts if box[1] < y < box[3]] == [f"¬{threat.link.literal}"]
    tracks = [{(round(x), round(y)) for x, y in course(arrow)} for arrow in arrows.values()]
    rows = [(threat.step, threat.link.literal) for threat in plan.threats]
    for (a, one), (b, other) in combinations(zip(rows, tracks, strict=True), 2):
        assert a == b or len(one & other) <= 1  # they may cross
    assert picture.faults() == []


def test_preconditions_keep_the_models_order():
    plan = solved("logistics")
    picture = Picture.of(plan, view="full")
    for step in plan.steps:
        action = plan.task.action(step.action)
        values = {p.name: arg for p, arg in zip(action.parameters, step.args, strict=True)}
        wanted = [
            str(c) for c in conjuncts(action.precondition.substitute(values)) if "=" not in str(c)
        ]
        rows = [g for g in picture.groups("row") if g.get("data-step") == str(step.id)]
        assert [row.find("{*}text").text for row in rows] == wanted


def test_start_can_list_the_initial_state():
    plan = solved("sussman")
    assert Picture.of(plan, initial=True).texts("effect") == [str(atom) for atom in plan.task.init]


@pytest.mark.parametrize("name", ["shopping", "logistics:4"])
@pytest.mark.parametrize(
    ("size", "room", "least"), [("slide", (900, 480), 12), ("16x23cm", (454, 652), 7)]
)
def test_a_picture_fits_its_size_with_readable_text(name, size, room, least):
    picture = Picture.of(solved(name), size=size)
    width, height = (
        float(picture.root.get(side).removesuffix("pt")) for side in ("width", "height")
    )
    assert width <= room[0]
    assert height <= room[1]
    assert 12 * width / picture.size[0] >= least
    assert picture.faults() == []


@pytest.mark.parametrize("name", ["sussman-arm", "shopping", "hanoi"])
def test_slides_are_fitted_as_a_series(tmp_path, name):
    frames = [Picture(p.read_bytes()) for p in save_frames(recorded(name), tmp_path, size="slide")]
    assert [frame.faults() for frame in frames[-4:]] == [[]] * 4
    if name != "hanoi":  # whose seven steps take two bands even so
        assert float(frames[0].root.get("width").removesuffix("pt")) >= frames[0].size[0]


@pytest.mark.parametrize("view", ["orderings", "blocks", "timeline"])
def test_frames_come_in_the_lesser_views_too(tmp_path, view):
    last = save_frames(solved("shopping"), tmp_path, view=view)[-1]
    assert len(Picture(last.read_bytes()).cards()) >= len(solved("shopping").steps)


def test_the_name_of_the_frames_gives_their_format(tmp_path, run_pop):
    run_pop("step", "sussman", "--frames", tmp_path / "talk/way.tikz", input="1\n1\n")
    paths = sorted((tmp_path / "talk").iterdir())
    assert [path.name for path in paths] == ["way-000.tikz", "way-001.tikz"]
    assert "tikzpicture" in paths[1].read_text()


def test_a_view_with_arrows_has_a_limit():
    with pytest.raises(PopError, match="at most 400 steps"):
        render(chain(401), view="full")


@pytest.mark.parametrize("size", ["wide", "0x0", "3x4furlong", (1, 2, 3), (float("nan"), 100)])
def test_a_size_that_is_none_is_refused(size):
    with pytest.raises(PopError, match="cannot have the size"):
        render(solved("sussman"), size=size)


def test_remarks_mark_their_parts_even_in_a_plan_with_cycles():
    plan = solved("sussman", optimal=True)
    first, second, last = (step.id for step in plan.linearize())
    lost, false, *links = plan.links
    back, implied, absurd = Ordering(last, first), Ordering(first, last), Ordering(last, START)
    own = Link(second, lost.literal, second)
    wrong = evolve(
        plan, orderings=(*plan.orderings, back, implied, absurd), links=(false, own, *links)
    )
    parts = [
        back,
        implied,
        absurd,
        OpenCondition(lost.literal, lost.consumer),
        false,
        own,
        plan.step(second),
    ]
    remarks = [Remark(f"remark <{n}>", (part,), needless=n == 2) for n, part in enumerate(parts, 1)]
    for direction in ("right", "down"):
        picture = Picture.of(wrong, remarks=remarks, direction=direction)
        assert picture.texts("remark") == [f"{n} remark <{n}>" for n in range(1, 8)]
        marks = [
            t.text
            for g in picture.groups()
            if "remark" not in g.get("class")
            for t in g.findall("{*}text")
        ]
        assert sorted(text for text in marks if text.isdecimal()) == list("1234567")
        assert len(picture.groups("loop")) == 3
    for file_format in ("dot", "mmd"):
        text = render(wrong, file_format, remarks=remarks).decode()
        assert all(f" ({number})" in text for number in range(1, 8))


def test_a_retraction_leaves_a_faint_trace():
    plan = solved("sussman", optimal=True)
    step = plan.linearize()[1].id
    lost = [link for link in plan.links if link.producer == step]
    later = evolve(
        plan,
        steps=tuple(each for each in plan.steps if each.id != step),
        links=tuple(k for k in plan.links if step not in (k.producer, k.consumer)),
        orderings=tuple(o for o in plan.orderings if step not in (o.before, o.after)),
        open_conditions=tuple(OpenCondition(link.literal, link.consumer) for link in lost),
    )
    picture = Picture.of(later, highlight=plan)
    assert picture.tips("step", "gone") == [plan.name(step)]
    assert len(picture.groups("link", "gone")) == len(plan.links) - len(later.links)
    assert len(picture.groups("ordering", "gone")) == 2
    assert not picture.groups("new")
