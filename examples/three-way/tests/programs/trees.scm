(define (tree depth)
  (if (= depth 0) 'leaf (vector (tree (- depth 1)) (tree (- depth 1)))))

(define (leaves node)
  (if (vector? node) (+ (leaves (vector-ref node 0)) (leaves (vector-ref node 1))) 1))

(check 1 (leaves (tree 0)))
(check 16384 (leaves (tree 14)))
(report "trees")
