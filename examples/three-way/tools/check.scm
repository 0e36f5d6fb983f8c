;; Put in front of each self-checking program.
(define checks 0)

(define (check expected actual)
  (if (equal? expected actual)
      (set! checks (+ checks 1))
      (error "check failed" expected actual)))

(define (report name)
  (for-each display (list "PASS " name " " checks "\n")))
