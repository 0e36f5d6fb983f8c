#include <stdio.h>

int main(void) {
    printf("%.17g\n", 0.1 + 0.2);
}
