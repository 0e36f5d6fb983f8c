; RUN: %llc -filetype=obj %s -o %t.o
; RUN: llvm-nm %t.o | FileCheck %s
; RUN: llvm-nm %t.o | count 2

; CHECK-DAG: T start
; CHECK-DAG: D total
@total = global i32 1

define void @start() {
  ret void
}
