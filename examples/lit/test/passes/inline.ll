; RUN: %opt -passes='cgscc(inline)' -pass-remarks=inline < %s 2> %t.remarks | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK --input-file=%t.remarks

; REMARK: 'one' inlined into 'caller'
; CHECK-LABEL: @caller(
; CHECK-NEXT: ret i32 1
define internal i32 @one() {
  ret i32 1
}

define i32 @caller() {
  %result = call i32 @one()
  ret i32 %result
}
