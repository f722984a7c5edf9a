;                a
;   c            c
;   a  b   =>    b
(define (problem independent-goals)
  (:domain blocks-arm)
  (:objects a b c)
  (:init (on c a) (table a) (table b) (clear b) (clear c) (arm-empty))
  (:goal (and (on c b) (on a c))))
