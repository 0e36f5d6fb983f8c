; RUN: llvm-link -S %s %S/Inputs/library.ll | FileCheck %s

; CHECK-DAG: define i32 @user(
; CHECK-DAG: define i32 @seven(
declare i32 @seven()

define i32 @user() {
  %result = call i32 @seven()
  ret i32 %result
}
