;; A renderer for a sliver of Markdown. Documents end with a line that holds a form feed, and so do
;; its answers.
(import (chicken io) (chicken irregex))

(define (render line)
  (let ((text (irregex-replace/all "\\*([^*]+)\\*" line "<em>" 1 "</em>")))
    (cond ((string=? text "") "")
          ((string=? text "---") "<hr>\n")
          ((irregex-match "(#{1,6}) (.*)" text)
           => (lambda (found)
                (let ((level (number->string (string-length (irregex-match-substring found 1)))))
                  (string-append "<h" level ">" (irregex-match-substring found 2) "</h" level ">\n"))))
          (else (string-append "<p>" text "</p>\n")))))

(do ((line (read-line) (read-line))) ((eof-object? line))
  (display (if (string=? line "\f") "\f\n" (render line)))
  (flush-output))
