;                a
;   c            b
;   a  b   =>    c
(define (problem sussman)
  (:domain blocks)
  (:objects a b c)
  (:init (on c a) (table a) (table b) (clear b) (clear c))
  (:goal (and (on a b) (on b c))))
