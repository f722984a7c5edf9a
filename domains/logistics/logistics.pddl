; Two packages fly from London to Paris, while a third crosses Paris by road.
(define (problem logistics)
  (:domain logistics)
  (:objects london paris - city
            soho louvre - place
            heathrow orly - airport
            lorry van - truck
            jet - plane
            tea books cheese - package)
  (:init (in-city soho london) (in-city heathrow london)
         (in-city louvre paris) (in-city orly paris)
         (at lorry soho) (at van louvre) (at jet heathrow)
         (at tea soho) (at books heathrow) (at cheese louvre))
  (:goal (and (at tea orly) (at books orly) (at cheese orly))))
