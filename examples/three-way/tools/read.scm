;; Reads every datum of a file, and evaluates none.
(import (chicken io) (chicken process-context))
(with-input-from-file (car (command-line-arguments)) read-list)
