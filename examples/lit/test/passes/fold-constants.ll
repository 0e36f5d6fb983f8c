; RUN: %opt -passes=instsimplify < %s | FileCheck %s

; CHECK-LABEL: @answer(
; CHECK-NEXT: ret i32 42
define i32 @answer() {
  %product = mul i32 6, 7
  ret i32 %product
}
