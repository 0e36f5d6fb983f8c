; RUN: %opt -passes=loop-unroll < %s | FileCheck %s

; CHECK-LABEL: define void @thrice(
; CHECK-COUNT-3: call void @tick(
; CHECK-NOT: call
declare void @tick(i32)

define void @thrice() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @tick(i32 %i)
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
