(define (numbers n)
  (let loop ((n n) (all '()))
    (if (= n 0) all (loop (- n 1) (cons n all)))))

(check 50000 (length (numbers 50000)))
(check 50000 (car (reverse (numbers 50000))))
(check '(2 4 6) (map + (numbers 3) (numbers 3)))
(report "lists")
