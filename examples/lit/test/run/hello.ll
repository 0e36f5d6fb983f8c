; UNSUPPORTED: target={{.*}}-windows{{.*}}
; RUN: lli %s | FileCheck %s

; CHECK: 6 * 7 = [[#mul(6, 7)]]
@format = constant [12 x i8] c"6 * 7 = %d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
  call i32 (ptr, ...) @printf(ptr @format, i32 42)
  ret i32 0
}
