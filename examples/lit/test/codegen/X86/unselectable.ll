; RUN: not --crash %llc < %s 2>&1 | FileCheck %s

; CHECK: LLVM ERROR: Cannot select
declare i32 @llvm.aarch64.crc32w(i32, i32)

define i32 @checksum(i32 %a, i32 %b) {
  %sum = call i32 @llvm.aarch64.crc32w(i32 %a, i32 %b)
  ret i32 %sum
}
