;; A command line whose help and completions are pinned by golden files.
(import (chicken process-context) (chicken string))

(define commands '("build" "emit-c" "jit"))

(if (equal? (command-line-arguments) '("completions" "bash"))
    (print "complete -W '" (string-intersperse commands) "' tur")
    (print "usage: tur " (string-intersperse commands " | ")))
