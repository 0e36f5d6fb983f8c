; RUN: not llvm-as < %s -o /dev/null 2>&1 | FileCheck %s

define i32 @broken() {
  ; CHECK: :[[@LINE+1]]:11: error: use of undefined value '%ghost'
  ret i32 %ghost
}
