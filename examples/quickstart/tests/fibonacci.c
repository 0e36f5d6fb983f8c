#include <stdio.h>

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(void) {
    for (int n = 5; n <= 20; n += 5) printf("%d\n", fibonacci(n));
}
