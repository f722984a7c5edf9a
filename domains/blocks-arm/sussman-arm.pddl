;                a
;   c            b
;   a  b   =>    c
(define (problem sussman-arm)
  (:domain blocks-arm)
  (:objects a b c)
  (:init (on c a) (table a) (table b) (clear b) (clear c) (arm-empty))
  (:goal (and (on a b) (on b c))))
