; instsimplify never makes new instructions, so it cannot do this.
; XFAIL: *
; RUN: %opt -passes=instsimplify < %s | FileCheck %s

; CHECK: shl i32 %x, 1
define i32 @twice(i32 %x) {
  %sum = add i32 %x, %x
  ret i32 %sum
}
