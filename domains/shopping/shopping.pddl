; Most of what is on sale is not wanted. Progression considers buying it; regression does not.
(define (problem shopping)
  (:domain shopping)
  (:objects home market hardware-shop - place
            milk bananas bread eggs drill nails paint - item)
  (:init (at home)
         (sells market milk) (sells market bananas) (sells market bread) (sells market eggs)
         (sells hardware-shop drill) (sells hardware-shop nails) (sells hardware-shop paint))
  (:goal (and (have drill) (have milk) (have bananas) (at home))))
