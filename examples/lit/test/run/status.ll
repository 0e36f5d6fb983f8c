; REQUIRES: system-linux || system-macos
; RUN: not lli %s
; RUN: lli %s; test $? -eq 3

define i32 @main() {
  ret i32 3
}
