"""The productions of the PDDL 3.1 grammar that few files use, in one task."""

from fractions import Fraction

from pop import simulate
from pop.model import Fluent
from pop.pddl import parse_task

DOMAIN = """
(define (domain Rare_forms-1)
  (:requirements :adl :fluents :quantified-preconditions)
  (:types mule - (either horse donkey) horse donkey - object field)
  (:constants dobbin - horse any)
  (:predicates (fed ?x - (either horse donkey)) (near ?x - horse ?y) (done))
  (:functions (hay) (oats ?x - horse) - number (rate))
  (:action idle :parameters ())
  (:action blank :parameters () :precondition () :effect ())
  (:action empty :parameters () :precondition (and (not (or)) (forall () (and))) :effect (and))
  (:action feed
    :parameters (?x - mule ?y)
    :precondition (and (not (not (not (= ?x dobbin)))) (imply (done) (or))
                       (exists (?z - field) (= ?z ?y)) (>= hay (- (* 1 2 (/ 1 4)))))
    :effect (and (forall (?h - horse) (forall (?d - donkey) (when (= ?h ?d) (and (fed ?h)))))
                 (scale-up hay rate) (assign (oats ?x) (+ 1 2 0.5)) (scale-down (rate) 4))))
"""
PROBLEM = """
(define (problem p_1) (:domain rare_forms-1) (:requirements :typing)
  (:objects molly - mule meadow - field)
  (:init (not (done)) (= hay 3) (= (rate) 2.0) (near dobbin any))
  (:goal (and (and) (fed molly) (not (fed dobbin))))
  (:metric minimize total-time)
  (:length (:serial 4) (:parallel 4)))
"""


def test_rare_forms_are_read_with_their_meaning():
    run = simulate(parse_task(DOMAIN, PROBLEM), "idle, blank, empty, feed(molly, meadow)")
    assert (run.valid, run.cost) == (True, 4)
    assert run.states[-1].values == {
        Fluent("hay"): 6,
        Fluent("rate"): Fraction(1, 2),
        Fluent("oats", ("molly",)): Fraction(7, 2),
    }
