; RUN: %opt -passes=simplifycfg < %s | FileCheck %s

; CHECK-NOT: br
; CHECK: select i1 %flag, i32 1, i32 2
define i32 @pick(i1 %flag) {
  br i1 %flag, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
