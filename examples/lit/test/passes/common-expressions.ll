; DEFINE: %{pass} = early-cse
; DEFINE: %{check} = %opt -passes=%{pass} < %s | FileCheck %s
; RUN: %{check}
; REDEFINE: %{pass} = gvn
; RUN: %{check}

; CHECK: %a = add
; CHECK-NOT: add
; CHECK: mul i32 %a, %a
define i32 @square(i32 %x, i32 %y) {
  %a = add i32 %x, %y
  %b = add i32 %x, %y
  %square = mul i32 %a, %b
  ret i32 %square
}
