;                      a
;   a                  b
;   b     c            c
;   p  q  r   =>    p  q  r
(define (problem three-places)
  (:domain places)
  (:objects a b c - block
            p q r - place)
  (:init (on a b) (on b p) (on c r) (free a) (free q) (free c))
  (:goal (and (on a b) (on b c) (on c q))))
