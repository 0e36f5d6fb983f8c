; RUN: %if X86 %{ llc -mtriple=x86_64 < %s | FileCheck %s %}
; RUN: %if RISCV %{ llc -mtriple=riscv64 < %s | FileCheck %s %}

; CHECK-LABEL: nothing:
; CHECK: ret
define void @nothing() {
  ret void
}
