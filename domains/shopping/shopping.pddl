(define (problem shopping)
  (:domain shopping)
  (:objects home market hardware-shop - place
            milk bananas drill - item)
  (:init (at home) (sells market milk) (sells market bananas) (sells hardware-shop drill))
  (:goal (and (have drill) (have milk) (have bananas) (at home))))
