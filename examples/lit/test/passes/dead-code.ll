; RUN: %opt -passes=dce < %s | FileCheck %s --check-prefixes=BOTH,CLEAN
; RUN: %opt -passes=verify < %s | FileCheck %s --check-prefixes=BOTH,KEPT

; BOTH-LABEL: @wasteful(
; KEPT-NEXT: %unused = add
; CLEAN-NOT: add
; BOTH: ret void
define void @wasteful(i32 %x) {
  %unused = add i32 %x, 1
  ret void
}
