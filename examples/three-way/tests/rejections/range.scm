(display (vector-ref (make-vector 2 0) (string-length "abc")))
