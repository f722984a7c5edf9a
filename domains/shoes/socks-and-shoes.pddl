(define (problem socks-and-shoes)
  (:domain shoes)
  (:init)
  (:goal (and (left-shoe-on) (right-shoe-on))))
