"""A small domain and problem in PDDL, for tests to vary."""

from pop.pddl import parse_task

DOMAIN = """\
; Moving books between shelves.
(define (domain library)
  (:requirements :strips :typing)
  (:types book shelf)
  (:predicates (on ?b - book ?s - shelf) (carried ?b - book) (hands-free))
  (:action take
    :parameters (?b - book ?s - shelf)
    :precondition (and (on ?b ?s) (hands-free))
    :effect (and (carried ?b) (not (on ?b ?s)) (not (hands-free))))
  (:action shelve
    :parameters (?b - book ?s - shelf)
    :precondition (carried ?b)
    :effect (and (on ?b ?s) (hands-free) (not (carried ?b)))))
"""
PROBLEM = """\
(define (problem move)
  (:domain library)
  (:objects atlas novel - book top bottom - shelf)
  (:init (on atlas top) (on novel bottom) (hands-free))
  (:goal (on atlas bottom)))
"""
PLAN = [("take", ("atlas", "top")), ("shelve", ("atlas", "bottom"))]


def library(*edits):
    """The task, after replacing the first occurrence of each `(old, new)` in either text."""
    domain, problem = DOMAIN, PROBLEM
    for old, new in edits:
        assert old in domain or old in problem
        if old in domain:
            domain = domain.replace(old, new, 1)
        else:
            problem = problem.replace(old, new, 1)
    return parse_task(domain, problem, sources=("domain", "problem"))


def pointed_at(error):
    """The rest of the line from an error's caret on."""
    return error.position.text[error.position.column - 1 :]
