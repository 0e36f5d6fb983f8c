; RUN: %opt -passes=instcombine < %s | FileCheck %s

; CHECK: [[SHIFTED:%.*]] = shl i32 %x, 3
; CHECK-NEXT: ret i32 [[SHIFTED]]
define i32 @times8(i32 %x) {
  %product = mul i32 %x, 8
  ret i32 %product
}
