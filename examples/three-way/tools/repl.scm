;; Starts a REPL session that keeps its notes about unbound variables off stderr.
(begin (enable-warnings #f) (void))
