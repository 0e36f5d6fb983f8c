; RUN: llvm-as < %s | llvm-dis > %t.first
; RUN: llvm-as < %t.first | llvm-dis > %t.second
; RUN: diff %t.first %t.second
; RUN: FileCheck %s < %t.second

; CHECK: @greeting = constant [2 x i8] c"hi"
@greeting = constant [2 x i8] c"\68\69"
