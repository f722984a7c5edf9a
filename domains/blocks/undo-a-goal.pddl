;                a
;   a            b
;   b  c   =>    c
(define (problem undo-a-goal)
  (:domain blocks)
  (:objects a b c)
  (:init (on a b) (table b) (table c) (clear a) (clear c))
  (:goal (and (on a b) (on b c))))
