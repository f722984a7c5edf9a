"""`pop step`: plan by hand in a terminal."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import pop
from pop.byhand import Draft
from pop.cli.common import Exit, draw_option, load_task, task_argument
from pop.cli.draw import diagram_options, frames_option
from pop.cli.output import counted, print_plan, print_result
from pop.errors import PopError, did_you_mean
from pop.grounding import Unreachable
from pop.plans import describe
from pop.plans.parts import Flaw, Reason, Repair
from pop.plans.plan import PartialPlan
from pop.solve import Interrupted, solve
from pop.visualize import draw, flaw_text, new_bindings, repair_text, save_frames

_FINISH_SECONDS = 10
_HELP = """\
  NUMBER      choose that flaw or repair
  undo        go back one choice
  retract S   take back the step S, with its links and the orderings that it caused
  hint        suggest a repair that leads to a plan
  finish      let the search finish from here
  plan        list the links, orderings and bindings so far
  draw FILE   draw the plan so far
  save FILE   save it as JSON, for `pop draw` or `pop solve --start`
  quit        leave
The first letter of a command is enough."""


class Session:
    """The drafts so far, and the flaw that is being repaired, if one is chosen."""

    def __init__(
        self, draft: Draft, lifted: bool, picture: Path | None, look: dict[str, Any]
    ) -> None:
        self.drafts = [draft]
        self.visited = [draft]  # also those that were undone
        self.flaw: Flaw | None = None
        self.solution: PartialPlan | None = None
        self.lifted, self.picture, self.look = lifted, picture, look
        self.commands: dict[str, Callable[[str], None]] = {
            "undo": self.undo,
            "retract": self.retract,
            "hint": self.hint,
            "finish": self.finish,
            "plan": self.list_plan,
            "draw": self.draw,
            "save": self.save,
            "help": lambda _: click.echo(_HELP),
        }

    @property
    def draft(self) -> Draft:
        return self.drafts[-1]

    def run(self) -> None:
        """Take commands until the user quits or the input ends."""
        self.show()
        while True:
            click.echo(
                "solved> " if self.solution else "repair> " if self.flaw else "flaw> ", nl=False
            )
            line = sys.stdin.readline()
            if not (line and sys.stdin.isatty()):
                click.echo(line.strip())  # a script's transcript then reads as a terminal's does
            word, _, rest = line.strip().partition(" ")
            if not line or word.lower() in ("q", "quit", "exit"):
                return
            try:
                self.obey(word.lower(), rest.strip().strip("\"'"))
            except PopError as error:
                click.echo(error)

    def obey(self, word: str, rest: str) -> None:
        if word.removesuffix(".").isdecimal():
            self.choose(word.removesuffix("."))
        elif not word:
            self.show()
        elif name := next(
            (n for n in self.commands if n.startswith(word.replace("?", "help"))), None
        ):
            self.commands[name](rest)
        else:
            ending = did_you_mean(word, [*self.commands, "quit"]) or "; type ? for help"
            raise PopError(f"There is no command '{word}'{ending}")

    def show(self) -> None:
        draft, plan = self.draft, self.draft.plan
        click.echo()
        if self.flaw:
            click.echo(f"Repairs for the {flaw_text(plan, self.flaw)}")
            _list([repair_text(repair) for repair in draft.repairs(self.flaw)])
            return
        if not draft.flaws:
            self.solution = plan
        if self.solution:
            steps = counted(len(self.solution.steps), "step")
            print_plan(self.solution, "text", f"No flaw is left: a plan of {steps}.")
            click.echo("\nYou can draw or save it, undo, or quit.")
        else:
            names = ["Start", *(plan.name(step.id) for step in plan.linearize()), "Finish"]
            click.echo(f"Steps: {', '.join(names)}\nFlaws:")
            ways = [len(draft.repairs(flaw)) for flaw in draft.flaws]
            _list(
                [
                    f"{flaw_text(plan, f)} [{counted(n, 'repair')}]"
                    for f, n in zip(draft.flaws, ways, strict=True)
                ]
            )
            if not all(ways):
                click.echo("This is a dead end, since a flaw has no repair. Type undo.")
        if self.picture:
            draw(self.solution or draft, self.picture, **self.look)

    def choose(self, word: str) -> None:
        if self.solution:
            raise PopError("The plan is finished, so there is nothing to choose.")
        options = self.draft.repairs(self.flaw) if self.flaw else self.draft.flaws
        numbered: dict[str, Flaw | Repair] = {str(n): each for n, each in enumerate(options, 1)}
        if (chosen := numbered.get(word)) is None:
            raise PopError(f"Choose a number from 1 to {len(options)}.")
        if isinstance(chosen, Repair):
            earlier = self.draft.plan
            self.advance(self.draft.apply(chosen))
            click.echo(f"Done: {repair_text(chosen)}")
            if bindings := new_bindings(self.draft.plan, earlier):
                click.echo(f"Bindings: {'; '.join(bindings)}")
        elif self.draft.repairs(chosen):
            self.flaw = chosen
        else:
            raise PopError("Nothing can repair that flaw. Type undo.")
        self.show()

    def advance(self, draft: Draft) -> None:
        self.drafts.append(draft)
        self.visited.append(draft)
        self.flaw = self.solution = None

    def retract(self, name: str) -> None:
        if not name:
            raise PopError("Name a step, as in: retract stack(a, b)")
        plan = self.draft.plan
        self.advance(self.draft.retract(name))
        click.echo(f"Retracted: {plan.name(name)}")
        self.show()

    def undo(self, _: str) -> None:
        if self.flaw:
            self.flaw = None
        elif self.solution and self.draft.flaws:
            self.solution = None  # what the search added
        elif len(self.drafts) > 1:
            last = self.drafts.pop().last
            self.solution = None
            click.echo(f"Undone: {repair_text(last) if last else 'the retraction'}")
        else:
            raise PopError("There is nothing to undo.")
        self.show()

    def hint(self, _: str) -> None:
        if self.solution:
            raise PopError("The plan is finished.")
        draft, repair = self.draft, self.draft.hint()
        if repair is None:
            raise PopError("A short search found no way to finish this plan. Try undo, or finish.")
        number = draft.repairs(repair.flaw).index(repair) + 1
        flaw = "" if repair.flaw == self.flaw else f"flaw {draft.flaws.index(repair.flaw) + 1}, "
        back = "undo, then " if self.flaw and flaw else ""
        click.echo(f"Hint: {back}{flaw}repair {number}: {repair_text(repair)}")

    def finish(self, _: str) -> None:
        plan = self.draft.plan
        click.echo(f"Searching, for {_FINISH_SECONDS} seconds at most.")
        try:
            result = solve(plan.task, start=plan, time_limit=_FINISH_SECONDS, lifted=self.lifted)
        except Interrupted as interruption:
            result = interruption.result
        if result.plan is None:
            print_result(result, "text")
        else:
            self.solution, self.flaw = result.plan, None
            self.show()

    def list_plan(self, _: str) -> None:
        plan = self.solution or self.draft.plan
        orderings = [ordering for ordering in plan.orderings if ordering.reason is not Reason.LINK]
        sections = {
            "Causal links": [describe(plan, link) for link in plan.links],
            "Further orderings": [describe(plan, ordering) for ordering in orderings],
            "Bindings": new_bindings(plan, PartialPlan(plan.task)),
        }
        parts = ["\n  ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines]
        click.echo("\n".join(parts) or "The plan has only Start and Finish.")

    def draw(self, name: str) -> None:
        path = _file(name, "draw plan.svg")
        draw(self.solution or self.draft, path, **self.look)
        click.echo(f"Wrote {path}")

    def save(self, name: str) -> None:
        path = _file(name, "save plan.json")
        if path.suffix.lower() != ".json":
            raise PopError(f"{path}: the name must end in .json")
        (self.solution or self.draft.plan).save(path)
        click.echo(f"Wrote {path}")


def _file(name: str, example: str) -> Path:
    if not name:
        raise PopError(f"Name a file, as in: {example}")
    return Path(name).expanduser()


def _list(lines: list[str]) -> None:
    for number, line in enumerate(lines, start=1):
        click.echo(f"  {number:{len(str(len(lines)))}}. {line}")


@click.command("step")
@task_argument
@click.option("--lifted", is_flag=True, help="Keep variables in steps instead of grounding.")
@click.option(
    "--start",
    type=click.Path(path_type=Path),
    metavar="PLAN.json",
    help="Go on from this partial plan instead of the empty one.",
)
@frames_option
@draw_option
@diagram_options
def command(
    words: tuple[str, ...],
    lifted: bool,
    start: Path | None,
    frames: Path | None,
    picture: Path | None,
    look: dict[str, Any],
) -> None:
    """Plan by hand: choose each flaw and its repair.

    With --draw, the picture is drawn again after every choice. The --frames are drawn on leaving.
    """
    task = load_task(words)
    try:
        draft = Draft.of(pop.load_plan(start, task), lifted) if start else Draft.empty(task, lifted)
    except PopError as error:
        if not isinstance(error.__cause__, Unreachable):
            raise
        click.echo(f"No plan exists: {error.__cause__}.")
        raise SystemExit(Exit.NO) from None
    click.echo("Type a number, or undo, hint, finish, plan, draw FILE, save FILE, quit or ?.")
    session = Session(draft, lifted, picture, look)
    session.run()
    if frames:
        written = save_frames(session.visited, frames, **look)
        click.echo(f"Wrote {counted(len(written), 'frame')} to {frames}")
