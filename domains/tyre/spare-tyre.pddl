(define (problem spare-tyre)
  (:domain tyre)
  (:init (at flat axle) (at spare boot))
  (:goal (at spare axle)))
