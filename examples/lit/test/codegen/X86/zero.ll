; RUN: %llc < %s | FileCheck %s

; CHECK: xorl %eax, %eax
; CHECK-NEXT: retq
define i32 @zero() {
  ret i32 0
}
