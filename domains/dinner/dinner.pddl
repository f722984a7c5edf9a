; The hands start dirty: what the initial state does not list is false.
(define (problem dinner)
  (:domain dinner)
  (:objects rice)
  (:init (have rice))
  (:goal (and (meal-cooked) (table-laid))))
