"""From a PDDL domain and problem to a task."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from pop.errors import PopError, did_you_mean
from pop.files import PathLike, read_text
from pop.limits import Budget
from pop.model.action import Action
from pop.model.durative import DurativeAction, Schema, TimedLiteral
from pop.model.formulas import TRUE, Atom, Fluent, Formula, Literal, Number, conjunction
from pop.model.metric import TOTAL_COST, TOTAL_TIME, Metric
from pop.model.numbers import evaluate, parse_number
from pop.model.task import Task
from pop.pddl.formulas import FormulaReader
from pop.pddl.keywords import ACTION_PARTS
from pop.pddl.metric import read_metric, with_costs
from pop.pddl.sections import Definition, definitions, outline
from pop.pddl.syntax import (
    Document,
    Mistake,
    Node,
    Refusal,
    check_length,
    head,
    list_at,
    name_at,
    show,
)
from pop.pddl.vocabulary import Vocabulary

if TYPE_CHECKING:
    from pop.model.rules import Rule

_UNSUPPORTED_PARTS = (":vars", ":expansion", ":maintain", ":observe", ":agent")


def read_task(domain_path: PathLike, problem_path: PathLike, budget: Budget | None = None) -> Task:
    """Read a domain file and a problem file."""
    domain, problem = read_text(domain_path), read_text(problem_path)
    return parse_task(domain, problem, budget, sources=(str(domain_path), str(problem_path)))


def parse_task(
    domain_text: str,
    problem_text: str,
    budget: Budget | None = None,
    *,
    sources: tuple[str, str] = ("<domain>", "<problem>"),
) -> Task:
    """Read the texts of a domain and a problem. Messages call them by the names in `sources`."""
    budget = budget or Budget(megabytes=None)
    documents = (
        Document(sources[0], domain_text, budget),
        Document(sources[1], problem_text, budget),
    )
    try:
        return _TaskReader(budget).task(*_pair(*documents))
    except Mistake as mistake:
        error = documents[0].error(mistake) or documents[1].error(mistake)
        raise error or PopError(str(mistake)) from None


def find_domain(problem_path: PathLike) -> Path:
    """The domain file beside a problem, under one of the names that collections use."""
    problem = Path(problem_path)
    stem = problem.stem.lower()
    prefix = re.split(r"[-_.]", stem)[0]
    stems = [f"{stem}-domain", f"{stem}_domain", f"domain-{stem}", f"domain_{stem}"]
    stems += [
        f"{prefix}-domain",
        f"{prefix}_domain",
        re.sub("prob(lem)?", "domain", stem),
        "domain",
    ]
    try:
        names = sorted(os.listdir(problem.parent))  # noqa: PTH208 - paths are slow to sort
    except (OSError, ValueError):
        names = []
    beside = {name.lower(): name for name in names}
    for name in (f"{s}{suffix}" for s in stems for suffix in (problem.suffix.lower(), ".pddl")):
        is_other = name in beside and name != problem.name.lower()
        if is_other and (file := problem.parent / beside[name]).is_file():
            return file
    text = re.sub(r";.*", "", read_text(problem))
    kinds = set(re.findall(r"\(\s*define\s*\(\s*(domain|problem)\b", text.lower()))
    if kinds == {"domain"}:
        raise PopError(f"{problem}: this is a domain; name a problem file after it")
    if kinds == {"problem"}:
        raise PopError(f"{problem}: there is no domain.pddl beside it; name the domain file first")
    return problem  # it holds both, or else reading it will say what is wrong


def _pair(first: Document, second: Document) -> tuple[Definition, Definition]:
    """The domain and the problem, once it is clear that they are that and belong together."""
    one, other = definitions(first), definitions(second)
    if "domain" not in one:
        message = "expected a domain, but this file holds " + ("a problem" if one else "none")
        if "domain" in other and one:
            message = "the files are in the wrong order: give the domain first, then this problem"
        raise Mistake(message, one.get("problem", first.forms))
    if "problem" not in other:
        message = "expected a problem, but this file holds " + ("a domain" if other else "none")
        raise Mistake(message, other.get("domain", second.forms))
    domain, problem = outline(one["domain"], "domain"), outline(other["problem"], "problem")
    if section := problem.single(":domain"):
        name = name_at(section, 1, "the domain's name")
        check_length(section, 2, "(:domain NAME)")
        if name != domain.name:
            message = f"this problem is for the domain '{name}', but {first.source} defines"
            raise Mistake(f"{message} '{domain.name}'", section, 1)
    return domain, problem


class _TaskReader:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._vocabulary = Vocabulary(budget)
        self._formulas = FormulaReader(self._vocabulary)
        self._init: dict[Atom, None] = {}
        self._denied: dict[Atom, Node] = {}
        self._values: dict[Fluent, Number] = {}
        self._timed: dict[tuple[Number, Atom], bool] = {}

    def task(self, domain: Definition, problem: Definition) -> Task:
        words = self._vocabulary
        words.declare_types(domain.sections[":types"])
        for section in domain.sections[":predicates"]:
            words.declare_predicates(section)
        for section in domain.sections[":functions"]:
            words.declare_functions(section)
        # Objects come before actions, since some domains use them without declaring constants.
        for section in domain.sections[":constants"] + problem.sections[":objects"]:
            words.declare_objects(section)
        rules = self._rules(derived) if (derived := domain.sections[":derived"]) else ()
        actions = self._actions(domain.sections[":action"] + domain.sections[":durative-action"])
        for section in problem.sections[":init"]:
            self._facts(section)
        for atom, node in self._denied.items():
            if atom in self._init:
                raise Mistake(f"the initial state has {atom} both true and false", node)
        durative = tuple(action for action in actions if isinstance(action, DurativeAction))
        timed = (TimedLiteral(t, Literal(atom, true)) for (t, atom), true in self._timed.items())
        task = Task.unchecked(
            actions=tuple(action for action in actions if isinstance(action, Action)),
            init=tuple(self._init),
            goal=self._goal(problem),
            objects=words.objects,
            types=words.types,
            values=self._values,
            predicates=words.predicates,
            functions=words.functions,
            name=problem.name,
            domain_name=domain.name,
            rules=rules,
            durative_actions=durative,
            timed_literals=tuple(sorted(timed, key=lambda literal: literal.time)),
            metric=Metric(TOTAL_TIME if durative or self._timed else TOTAL_COST),
        )
        if metric := problem.single(":metric"):
            task = task.replace(metric=read_metric(metric, words, task))
        return with_costs(task)

    def _rules(self, sections: list[Node]) -> "tuple[Rule, ...]":
        from pop.model.rules import Rule, stratify

        words, rules = self._vocabulary, []
        titles = [list_at(node, 1, "a predicate with its variables") for node in sections]
        heads = [words.declare_derived(title) for title in titles]
        for node, (name, parameters) in zip(sections, heads, strict=True):
            list_at(node, 2, "a condition")
            check_length(node, 3, "(:derived (PREDICATE VARIABLES) CONDITION)")
            body = self._formulas.condition(node, 2, {v.name: v.types for v in parameters})
            rules.append(Rule.unchecked(name, parameters, body))
        if fault := stratify(rules).fault:
            raise Mistake(str(fault), sections[rules.index(fault.rule)], 2)
        return tuple(rules)

    def _actions(self, sections: list[Node]) -> list[Schema]:
        actions = {}
        for node in sections:
            self._budget.check()
            name = name_at(node, 1, "the action's name")
            if name in actions:
                raise Mistake(f"the action '{name}' is defined twice", node, 1)
            actions[name] = self._action(name, node, _parts(node))
        return list(actions.values())

    def _action(self, name: str, node: Node, parts: dict[str, int]) -> Schema:
        place, eff = parts.get(":parameters"), parts.get(":effect")
        parameters = self._vocabulary.variables(list_at(node, place, "parameters") if place else [])
        scope = {variable.name: variable.types for variable in parameters}
        self._formulas.durative = node[0] == ":durative-action"
        if not self._formulas.durative:
            pre = parts.get(":precondition")
            precondition = self._formulas.condition(node, pre, scope) if pre else TRUE
            plain = tuple(self._formulas.effects(node, eff, scope)) if eff else ()
            return Action.unchecked(name, parameters, precondition, plain, 1)
        if ":duration" not in parts:
            raise Mistake(f"the durative action '{name}' has no :duration", node, 1)
        from pop.pddl.durative import DurativeReader

        reader, pre = DurativeReader(self._formulas), parts.get(":condition")
        duration = reader.duration(node, parts[":duration"], scope)
        conditions = list(reader.conditions(node, pre, scope)) if pre else []
        effects = list(reader.effects(node, eff, scope)) if eff else []

        def at(moment: str, cost: int = 0) -> Action:
            needs = conjunction(part for time, part in conditions if time == moment)
            changes = tuple(effect for time, effect in effects if time == moment)
            return Action.unchecked(name, parameters, needs, changes, cost)

        return DurativeAction.unchecked(duration, at("start", 1), at("all").precondition, at("end"))

    def _facts(self, section: Node) -> None:
        atom = self._vocabulary.atom
        predicates = self._vocabulary.predicates.keys() - self._vocabulary.derived
        for index in range(1, len(section)):
            if not index % 1024:
                self._budget.check()
            node = list_at(section, index, "a fact")
            word = head(node)
            if word in predicates and isinstance(node[-1], str):
                self._init[atom(node, {})] = None
            elif word == "at" and len(node) == 3 and isinstance(node[2], list):
                self._timed_literal(node)
            else:
                self._other_fact(node)

    def _other_fact(self, node: Node) -> None:
        word = self._formulas.keyword(node)
        if word in ("", "not"):
            atom, true = self._formulas.settable(node, {})
            if true:
                self._init[atom] = None
            else:
                self._denied[atom] = node
        elif word == "and":
            self._facts(node)
        elif word == "=":
            self._value(node)
        else:
            raise Mistake(
                f"the initial state lists facts and values; it cannot use '{word}'", node, 0
            )

    def _timed_literal(self, node: Node) -> None:
        time, fact = parse_number(str(node[1])), list_at(node, 2, "a literal")
        if time is None or time < 0:
            raise Mistake(f"expected a time such as 8.5, but found {show(node[1])}", node, 1)
        word = self._formulas.keyword(fact)
        if word == "=":
            raise Refusal("timed initial fluents are not supported, only timed literals", fact)
        if word not in ("", "not"):
            raise Mistake(f"expected one atom or its negation, but found {show(fact)}", fact)
        atom, true = self._formulas.settable(fact, {})
        if self._timed.setdefault((time, atom), true) != true:
            raise Mistake(f"{atom} is both true and false at {node[1]}", node)

    def _value(self, node: Node) -> None:
        check_length(node, 3, "(= FUNCTION NUMBER)")
        if isinstance(node[1], str) and node[1] == node[2] and node[1] in self._vocabulary.objects:
            return  # true anyway
        functions, name = self._vocabulary.functions, head(node[1])
        if node[1] == [name] and name not in functions:
            from pop.model.misspellings import KnownNames

            # Generators give values to functions that the domain has dropped.
            if not KnownNames(functions).intended(name):
                functions[name] = ()
        fluent = self._vocabulary.fluent(node, 1, {})
        value = evaluate(self._formulas.expression(node, 2, {}), {})
        if value is None:
            raise Mistake(f"expected a number, but found {show(node[2])}", node, 2)
        if self._values.setdefault(fluent, value) != value:
            raise Mistake(f"{fluent} already has the value {self._values[fluent]}", node, 2)

    def _goal(self, problem: Definition) -> Formula:
        section = problem.single(":goal")
        if section is None:
            raise Mistake("the problem has no (:goal ...)", problem.node)
        list_at(section, 1, "a condition")
        check_length(section, 2, "(:goal CONDITION)")
        return self._formulas.condition(section, 1, {})


def _parts(action: Node) -> dict[str, int]:
    """The index of what follows each keyword of an action."""
    parts: dict[str, int] = {}
    known = ACTION_PARTS[head(action)]
    for index in range(2, len(action), 2):
        key = action[index]
        if isinstance(key, list):
            last = next(reversed(parts), ":parameters")
            hint = f"put {', '.join(known[:-1])} or :effect before it"
            if last != ":parameters":
                hint = f"join the parts of the {last[1:]} with (and ...)"
            raise Mistake(f"{show(key)} is out of place; {hint}", key)
        if key in _UNSUPPORTED_PARTS:
            raise Refusal(f"actions with {key} are not supported", action, index)
        if key not in known:
            hint = did_you_mean(key, known)
            if key == ":duration":
                hint = "; an action that takes time begins with (:durative-action"
            raise Mistake(f"{show(key)} is not a part of an action{hint}", action, index)
        if key in parts:
            raise Mistake(f"the action has a second {key}", action, index)
        list_at(action, index + 1, f"the {key[1:]}")
        parts[key] = index + 1
    return parts
