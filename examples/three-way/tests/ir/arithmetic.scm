(define (sum-of-squares a b)
  (+ (* a a) (* b b)))

(define (second-item items)
  (car (cdr items)))
