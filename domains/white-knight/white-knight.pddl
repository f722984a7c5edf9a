; However the two jobs interleave, someone mops last. But which one that is depends on the order,
; so no causal link for (floor-clean) is safe until one more ordering is added.
(define (problem white-knight)
  (:domain painting)
  (:objects north south)
  (:init (floor-clean) (bare north) (bare south))
  (:goal (and (done north) (done south) (floor-clean))))
