; RUN: %opt -passes=mem2reg < %s | FileCheck %s --implicit-check-not=alloca
; RUN: %opt -passes=sroa < %s \
; RUN:   | FileCheck %s --implicit-check-not=alloca

; CHECK: ret i32 %x
define i32 @identity(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %copy = load i32, ptr %slot
  ret i32 %copy
}
