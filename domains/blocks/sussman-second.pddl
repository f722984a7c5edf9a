;                a
;   a            b
;   c  b   =>    c
(define (problem sussman-second)
  (:domain blocks)
  (:objects a b c)
  (:init (on a c) (table b) (table c) (clear a) (clear b))
  (:goal (and (on a b) (on b c))))
