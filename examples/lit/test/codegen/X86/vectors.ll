; RUN: %llc < %s | FileCheck %s --check-prefix=SSE
; RUN: %llc -mattr=+avx < %s | FileCheck %s --check-prefix=AVX

; SSE-COUNT-2: addps %xmm
; AVX: vaddps %ymm
define <8 x float> @sum(<8 x float> %a, <8 x float> %b) {
  %sum = fadd <8 x float> %a, %b
  ret <8 x float> %sum
}
