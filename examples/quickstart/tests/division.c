#include <stdio.h>

int main(void) {
    volatile int seven = -7;
    printf("%d %d\n", seven / 2, seven % 2);
}
