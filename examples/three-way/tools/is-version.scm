;; Succeeds if an argument is this Guile's version or series, such as 3.0.8 or 3.0.
(let ((versions (cdr (command-line))))
  (exit (if (or (member (version) versions) (member (effective-version) versions)) 0 1)))
