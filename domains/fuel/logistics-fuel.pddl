; The direct way delivers the parcel but leaves the tank nearly empty.
(define (problem logistics-fuel)
  (:domain fuel)
  (:objects depot shop - place
            garage - station
            van - truck
            parcel - package)
  (:init (at van depot) (at parcel depot) (= (fuel van) 40))
  (:goal (and (at parcel shop) (> (fuel van) 50))))
