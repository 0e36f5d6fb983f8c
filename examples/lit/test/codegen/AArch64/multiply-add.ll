; RUN: %llc < %s | FileCheck %s

; CHECK: madd w0, w{{[01]}}, w{{[01]}}, w2
define i32 @fused(i32 %a, i32 %b, i32 %c) {
  %product = mul i32 %a, %b
  %sum = add i32 %product, %c
  ret i32 %sum
}
