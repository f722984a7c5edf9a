"""The stages of grounding, in order."""

from collections.abc import Collection
from itertools import chain

from pop.datalog.database import Database
from pop.grounding.conditions import assuming, mentioned
from pop.grounding.facts import Facts
from pop.grounding.formulas import FormulaGrounder
from pop.grounding.instances import has_prices, tabulate
from pop.grounding.pruning import everything, possible_literals, relevant, simplify
from pop.grounding.reachability import explore
from pop.grounding.size import Meter
from pop.grounding.task import NUMERIC, GroundTask, Unreachable
from pop.limits import Budget
from pop.model.features import Feature
from pop.model.task import Task


def ground(
    task: Task, budget: Budget | None = None, *, prune: bool = True, keep: Collection[str] = ()
) -> GroundTask:
    """The facts and operators that are reachable when deletes are ignored.

    With `prune`, those that cannot matter to the goal are left out, and so are operators that
    change nothing, but for the actions and functions named in `keep`. Raises `Unreachable` if the
    goal is out of reach, and `TooLarge` past a limit.
    """
    task.check_supported("grounding", (*NUMERIC, Feature.DERIVED))
    budget = budget or Budget()
    meter, database = Meter(budget), Database(task)
    arguments = explore(database, meter)
    grounder = FormulaGrounder(database, meter, arguments)
    numbering = grounder.numbering
    table = tabulate(grounder, arguments)
    goal = grounder.condition(task.goal, {})
    influence = definitions = None  # a task with no use for them does not load their code
    if task.rules:
        from pop.grounding.derived_rules import Definitions

        definitions = Definitions(grounder)
    if task.counters or has_prices(task):
        from pop.grounding.influence import Influence

        influence = Influence(grounder.quantities, table, budget, keep)
    extensions: list[Influence | Definitions] = [x for x in (influence, definitions) if x]

    true = {numbering.tables[p][args] for p, args in task.init if p in numbering.tables}
    for extension in extensions:
        true.update(extension.initial(true))
    initial = {n + (n not in true) for n in range(0, 2 * len(numbering.atoms), 2)}
    while True:
        rules = chain.from_iterable(extension.consequences() for extension in extensions)
        possible = possible_literals(table, initial, budget, rules)
        if not (influence and influence.tighten(possible)):
            break
    goal = goal and assuming(goal, lambda literal: literal ^ 1 not in possible)
    if goal is None:
        from pop.grounding.explanation import why_unreachable

        raise Unreachable(why_unreachable(grounder, possible, influence.box if influence else {}))
    simplify(table, possible, budget)
    if definitions:
        definitions.simplify(possible)

    def implied(literal: int) -> list[int]:
        return [other for extension in extensions for other in extension.implied(literal)]

    if prune:
        goals = [*mentioned(goal), *(influence.for_metric() if influence else ())]
        kept, needed = relevant(table, goals, possible, budget, implied, keep)
    else:
        kept, needed = everything(table, goal, possible)
    quantities = grounder.quantities if influence else None
    facts = Facts(table, needed, numbering, quantities, definitions, budget)
    result = GroundTask(
        task,
        tuple(map(facts.name, facts.numbers)),
        tuple(facts.operators(kept)),
        sum(1 << fact for literal, fact in facts.numbers.items() if literal in initial),
        facts.condition(goal),
        base_cost=task.linear_metric.constant if task.linear_metric else 0,
    )
    for extension in extensions:
        result = extension.finish(result, facts)
    return result
