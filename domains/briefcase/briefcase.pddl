; The cheque must stay at home, and it starts inside the briefcase.
(define (problem briefcase)
  (:domain briefcase)
  (:objects home office - place
            dictionary cheque - thing)
  (:init (case-at home) (at dictionary home) (at cheque home) (inside cheque))
  (:goal (and (at dictionary office) (at cheque home))))
